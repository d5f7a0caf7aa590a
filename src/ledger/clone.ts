import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { ledgerFolder } from "../protocol/model/record-files.ts";
import { fallbackBranch, isSegmentPath, type Segment } from "./segments.ts";

/** Reads the ledger from a checkout of the hub. */
export async function readClone(root: string): Promise<Segment[]> {
  const found = await readdir(join(root, ledgerFolder), { withFileTypes: true }).catch((error: Error) => {
    throw new Error(
      `No ledger can be read in ${root} (${error.message}). Name a clone of the hub, with the branch that holds ` +
        `the records checked out: the default branch, records.branch or ${fallbackBranch}.`,
    );
  });
  const segments: Segment[] = [];
  // Plain files only: a link in a clone can point anywhere, even at something that never ends.
  for (const { name } of found.filter((entry) => entry.isFile())) {
    const path = `${ledgerFolder}/${name}`;
    if (isSegmentPath(path)) segments.push({ path, text: await readFile(join(root, path), "utf8") });
  }
  return segments;
}
