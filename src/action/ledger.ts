import { fallbackBranch, isSegmentPath, type Segment } from "../ledger/segments.ts";
import { describeFault, type Verified, verifyLedger } from "../ledger/verify.ts";
import { ledgerFolder } from "../protocol/model/record-files.ts";
import type { Inputs } from "./inputs.ts";
import type { Repository } from "./repository.ts";

async function segmentsOn(hub: Repository, branch: string): Promise<Segment[]> {
  const ref = `/git/ref/heads/${branch.split("/").map(encodeURIComponent).join("/")}`;
  let tree = (await hub.find<{ object: { sha: string } }>(ref))?.object.sha;
  for (const name of ledgerFolder.split("/")) {
    tree &&= (await hub.entries(tree)).find(({ path, type }) => path === name && type === "tree")?.sha;
  }
  const segments: Segment[] = [];
  for (const { path: name, type, sha } of tree ? await hub.entries(tree) : []) {
    const path = `${ledgerFolder}/${name}`;
    if (type !== "blob" || !isSegmentPath(path)) continue;
    const { content } = await hub.get<{ content: string }>(`/git/blobs/${sha}`);
    segments.push({ path, text: Buffer.from(content, "base64").toString() });
  }
  return segments;
}

/** The longest ledger of the branches that may hold it. Every copy must verify. */
export async function verifiedLedger(hub: Repository, { keys, recordsBranch, ledgerHead }: Inputs): Promise<Verified> {
  const found = await hub.find<{ id: number; default_branch: string }>("");
  if (!found) throw new Error(`The token can't see ${hub.name}, which holds the ledger. Give hub-token.`);
  const branches = [...new Set([recordsBranch ?? found.default_branch, fallbackBranch])];
  let longest: Verified | undefined;
  for (const branch of branches) {
    const segments = await segmentsOn(hub, branch);
    if (segments.length === 0) continue;
    const result = await verifyLedger(segments, { keys, hub: found.id });
    if (!result.ok) {
      const fault = describeFault(result.fault).replace("with --key", "to public-key");
      throw new Error(`The ledger on ${branch} of ${hub.name} does not verify. ${fault}`);
    }
    if (!longest || result.head.seq > longest.head.seq) longest = result;
  }
  if (!longest) throw new Error(`${hub.name} has no ledger on ${branches.join(" or ")}. Give hub or records-branch.`);
  const known = ledgerHead?.toLowerCase();
  if (known && !longest.entries.some(({ hash }) => hash.startsWith(known))) {
    throw new Error(`The ledger ends at event ${longest.head.seq} without reaching ${known}: its tail was cut.`);
  }
  return longest;
}
