import type { Config } from "../../protocol/identity/roster.ts";
import type { Cause } from "../../protocol/identity/roster-faults.ts";
import type { NotText } from "../../protocol/model/facts.ts";
import { brokenConfig, readConfig } from "../../syntax/roster-file.ts";
import { redact } from "../../text/secrets.ts";
import type { Content } from "./blobs.ts";

const causes: Record<NotText, Cause> = {
  encoding: { zh: "无法识别文件的编码；请另存为 UTF-8", en: "the file's encoding can't be read; save it as UTF-8" },
  "lfs-pointer": {
    zh: "这个文件是 Git LFS 指针；请提交文本本身",
    en: "the file is a Git LFS pointer; commit the text itself",
  },
  // Its target would be a roster that anybody could change.
  link: { zh: "这个文件是符号链接；请把文件本身放在这里", en: "the file is a symbolic link; put the file itself here" },
  submodule: { zh: "这是一个子模块；请把文件本身放在这里", en: "this is a submodule; put the file itself here" },
};

/** What a paidan.yml says, or why it can't be read. */
export async function configIn(content: Content): Promise<Config> {
  if ("cause" in content) return brokenConfig(1, causes[content.cause]);
  // With its brackets, YAML would read the word as a list.
  return readConfig((await redact(content.text)).replaceAll("[redacted]", "redacted"));
}
