import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Measure } from "../../protocol/gate/expectations.ts";
import { type Measured, type MeasureOptions, maxMeasuredBytes, type NotText } from "../../protocol/model/facts.ts";
import type { Files } from "../../protocol/model/values.ts";
import { decodeText } from "../../text/decode.ts";
import { measure } from "../../text/measure.ts";
import type { RepoClient } from "../client/client.ts";

const parallelReads = 8;
const lfsPointer = /^version https:\/\/(git-lfs|hawser)\.github\.com\/spec\/v1\r?\n/;

/** GitHub sent less of a file than it says that there is. */
export class ShortRead extends Error {}

export type Content = { text: string } | { cause: NotText };

/** What is kept of a file that has been read. It has no measure if it is not text, or is by itself too large. */
interface Finding {
  textBytes: number;
  cause?: NotText;
  measure?: Measure;
  /** The words that were looked for. */
  forbid: string[];
}

export function bytesOf({ content, size }: { content: string; size: number | null }): Buffer {
  const bytes = Buffer.from(content, "base64");
  if (size !== null && bytes.length < size)
    throw new ShortRead(`GitHub sent ${bytes.length} of a file's ${size} bytes.`);
  return bytes;
}

export function contentIn(bytes: Buffer): Content {
  const text = decodeText(bytes);
  if (text === undefined) return { cause: "encoding" };
  return lfsPointer.test(text) ? { cause: "lfs-pointer" } : { text };
}

/** Set for an entry of a tree that only points at something else. */
export function pointerKind(blob: string): "link" | "submodule" | undefined {
  if (blob.endsWith(":120000")) return "link";
  return blob.endsWith(":160000") ? "submodule" : undefined;
}

export function blobHash(content: Buffer): string {
  return createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");
}

/** Keeps bytes under their own hash, so that the cache can't hold a wrong answer. */
export function keepBlob({ github, address }: RepoClient, bytes: Buffer): Buffer {
  github.caches.blobs.set(`${address.id}:${blobHash(bytes)}`, bytes);
  return bytes;
}

async function blobAt(client: RepoClient, file_sha: string): Promise<Buffer> {
  const known = client.github.caches.blobs.get(`${client.address.id}:${file_sha}`);
  return (
    known ?? keepBlob(client, bytesOf(await client.read((rest, where) => rest.git.getBlob({ ...where, file_sha }))))
  );
}

/** Checked against its hash, since whatever a short read lacks would be missing from the file that is written back. */
export async function readBlob(client: RepoClient, sha: string): Promise<Buffer> {
  const bytes = await blobAt(client, sha);
  if (blobHash(bytes) !== sha) throw new ShortRead(`GitHub did not send the whole of blob ${sha}.`);
  return bytes;
}

/** `entry` is a blob's hash, followed by its mode unless it is a plain file. */
async function readEntry(client: RepoClient, entry: string): Promise<Buffer> {
  return pointerKind(entry) === "submodule" ? Buffer.alloc(0) : blobAt(client, entry.split(":")[0] ?? "");
}

async function findingIn(content: Content, { tokens, forbid }: MeasureOptions): Promise<Finding> {
  if ("cause" in content) return { textBytes: 0, cause: content.cause, forbid };
  const textBytes = Buffer.byteLength(content.text);
  if (textBytes > maxMeasuredBytes) return { textBytes, forbid };
  // A heading is a slice of the text, and would keep all of it alive.
  return { textBytes, measure: structuredClone(await measure([content.text], { tokens, forbid })), forbid };
}

function totalOf(measures: Measure[], { tokens, forbid }: MeasureOptions): Measure {
  const sum = (unit: "字" | "words" | "tokens"): number => measures.reduce((all, each) => all + (each[unit] ?? 0), 0);
  const found = new Set(measures.flatMap(({ forbidden }) => forbidden));
  return {
    字: sum("字"),
    words: sum("words"),
    ...(tokens && { tokens: sum("tokens") }),
    headings: measures.flatMap(({ headings }) => headings),
    forbidden: [...new Set(forbid)].filter((word) => found.has(word)),
  };
}

/**
 * Reads files by hash. What was found in each is kept longer than its bytes, so that a later stage, or a try after a
 * rate limit, fetches only what is new.
 */
export class Blobs {
  readonly #findings = new LRUCache<string, Finding>({
    maxSize: 8 * 1024 * 1024,
    sizeCalculation: ({ measure }) => (measure?.headings ?? []).reduce((sum, { length }) => sum + 30 + 2 * length, 400),
  });
  readonly #digests = new LRUCache<string, string>({ max: 5000 });

  async content(client: RepoClient, blob: string): Promise<Content> {
    const cause = pointerKind(blob);
    return cause ? { cause } : contentIn(await readEntry(client, blob));
  }

  async sha256(client: RepoClient, blob: string): Promise<string> {
    const key = `${client.address.id}:${blob}`;
    const digest =
      this.#digests.get(key) ??
      createHash("sha256")
        .update(await readEntry(client, blob))
        .digest("hex");
    this.#digests.set(key, digest);
    return digest;
  }

  #known(client: RepoClient, blob: string, { tokens, forbid }: MeasureOptions): Finding | undefined {
    const finding = this.#findings.get(`${client.address.id}:${blob}`);
    if (!finding?.measure) return finding;
    const hasTokens = !tokens || finding.measure.tokens !== undefined;
    return hasTokens && forbid.every((word) => finding.forbid.includes(word)) ? finding : undefined;
  }

  async #examine(client: RepoClient, blob: string, options: MeasureOptions): Promise<Finding> {
    const finding = await findingIn(await this.content(client, blob), options);
    this.#findings.set(`${client.address.id}:${blob}`, finding);
    return finding;
  }

  async measure(client: RepoClient, files: Files, options: MeasureOptions): Promise<Measured> {
    const present = files.flatMap(([path, blob]) => (blob === null ? [] : [{ path, blob }]));
    const findings = new Map(present.map(({ blob }) => [blob, this.#known(client, blob, options)]));
    const unread = [...findings.keys()].filter((blob) => !findings.get(blob));
    if (unread.length > (options.maxReads ?? unread.length)) return "too-large";
    const isTooLarge = (): boolean =>
      present.reduce((sum, { blob }) => sum + (findings.get(blob)?.textBytes ?? 0), 0) > maxMeasuredBytes;
    for (let start = 0; start < unread.length && !isTooLarge(); start += parallelReads) {
      const some = unread.slice(start, start + parallelReads);
      await Promise.all(some.map(async (blob) => findings.set(blob, await this.#examine(client, blob, options))));
    }
    if (isTooLarge()) return "too-large";
    const measures = present.flatMap(({ blob }) => findings.get(blob)?.measure ?? []);
    const skipped = present.flatMap(({ path, blob }) => {
      const cause = findings.get(blob)?.cause;
      return cause ? [{ path, cause }] : [];
    });
    return { measure: totalOf(measures, options), skipped };
  }
}
