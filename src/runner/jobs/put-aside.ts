import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { folderName } from "../folders.ts";
import { removeFolder } from "../git/checkout.ts";
import type { JobContext } from "./context.ts";

/**
 * Saves the files that a job has paid for and can't deliver, where a person can take them.
 * Gives their folder, from the runner's own, if there are any.
 */
export async function putAside({ root, id, member, progress }: JobContext): Promise<string | undefined> {
  const files = (progress.data.kept?.files ?? []).filter(({ content }) => content !== null);
  if (files.length === 0) return undefined;
  const name = join("undelivered", folderName(member.hub), folderName(id));
  await removeFolder(join(root, name));
  for (const { path, content, executable } of files) {
    const file = join(root, name, path);
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(file, content ?? "", { encoding: "base64", mode: executable ? 0o755 : 0o644 });
  }
  return name;
}
