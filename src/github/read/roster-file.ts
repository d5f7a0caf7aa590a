import type { Config } from "../../protocol/identity/roster.ts";
import type { NotText } from "../../protocol/model/facts.ts";
import { readConfig } from "../../syntax/roster-file.ts";
import { redact } from "../../text/secrets.ts";
import type { Content } from "./blobs.ts";

const causes: Record<NotText, string> = {
  encoding: "the file's encoding can't be read; save it as UTF-8",
  "lfs-pointer": "the file is a Git LFS pointer; commit the text itself",
  // Its target would be a roster that anybody could change.
  link: "the file is a symbolic link; put the file itself here",
  submodule: "this is a submodule; put the file itself here",
};

/** What a paidan.yml says, or why it can't be read. */
export async function configIn(content: Content): Promise<Config> {
  if ("cause" in content) return { kind: "broken", fault: { line: 1, cause: causes[content.cause] } };
  // With its brackets, YAML would read the word as a list.
  return readConfig((await redact(content.text)).replaceAll("[redacted]", "redacted"));
}
