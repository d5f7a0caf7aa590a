import { LRUCache } from "lru-cache";
import { clientFor, type Runtime } from "../../engine/runtime.ts";
import type { RepoClient } from "../../github/client/client.ts";
import type { NotText, Tree } from "../../protocol/model/facts.ts";
import type { Pull } from "../../protocol/model/pull.ts";
import { type Block, diffTexts } from "../../text/diff.ts";
import { redact } from "../../text/secrets.ts";

export const maxShownCharacters = 200_000;

/** A file's blob before and after. Undefined where it is not there. */
export interface FileChange {
  path: string;
  before?: string;
  after?: string;
}

export type Unshown = NotText | "too-long";

export interface TextDiff {
  blocks: Block[];
  isProse: boolean;
  lineEndsDiffer: boolean;
  /** The same text is stored as other bytes. */
  isReencoded: boolean;
  /** On either side. */
  isRedacted: boolean;
  /** Why the earlier version is left out, so that all of the present one is drawn as added. */
  earlier?: Unshown;
}

export type FileDiff = TextDiff | { cause: Unshown };

const proseName = /\.(md|markdown|mdx|txt|text|rst|adoc|asciidoc|org|tex)$/i;

function mixesLineEnds(text: string): boolean {
  return text.includes("\r\n") && /(?<!\r)\n/.test(text);
}

function hashOf(blob: string | undefined): string | undefined {
  return blob?.split(":")[0];
}

function charactersIn(diff: FileDiff): number {
  const blocks = "blocks" in diff ? diff.blocks : [];
  const texts = blocks.flatMap((block) => ("same" in block ? block.same : block.changed.map(({ text }) => text)));
  return texts.reduce((sum, { length }) => sum + length + 20, 200);
}

/** Reads changes from GitHub. All is kept by hash, so only a change's first reader waits or costs a call. */
export class Diffs {
  readonly #mergeBases = new LRUCache<string, string>({ max: 2000 });
  readonly #files = new LRUCache<string, FileDiff>({ maxSize: 8_000_000, sizeCalculation: charactersIn });

  constructor(private readonly runtime: Runtime) {}

  async treeAt(repo: number, commit: string): Promise<Tree> {
    const tree = await this.runtime.git.knownTree(await clientFor(this.runtime, repo), commit);
    if (!tree) throw new Error(`The files of commit ${commit} can't be listed whole.`);
    return tree;
  }

  async #mergeBase({ repo, base, baseCommit, head, change }: Pull): Promise<string> {
    const key = JSON.stringify([repo, base, baseCommit, head, change.commits.length]);
    const known = this.#mergeBases.get(key);
    if (known) return known;
    const client = await clientFor(this.runtime, repo);
    const basehead = `${(await this.runtime.git.tip(client, base)) ?? baseCommit}...${head}`;
    const { merge_base_commit } = await client.read((rest, where) =>
      rest.repos.compareCommitsWithBasehead({ ...where, basehead, per_page: 1 }),
    );
    this.#mergeBases.set(key, merge_base_commit.sha);
    return merge_base_commit.sha;
  }

  /** The very files and blobs that a final signature would be bound to. */
  async changesOf(pull: Pull): Promise<FileChange[]> {
    const before = await this.treeAt(pull.repo, await this.#mergeBase(pull));
    return pull.change.files.map(([path, blob]) => ({ path, before: before.get(path), after: blob ?? undefined }));
  }

  async #read(client: RepoClient, blob: string | undefined): Promise<{ text: string } | { cause: Unshown }> {
    const content = blob === undefined ? { text: "" } : await this.runtime.git.blobs.content(client, blob);
    return "text" in content && content.text.length > maxShownCharacters ? { cause: "too-long" } : content;
  }

  async #compare(client: RepoClient, change: FileChange, isProse: boolean): Promise<FileDiff> {
    const present = await this.#read(client, change.after);
    if ("cause" in present) return present;
    const old = await this.#read(client, change.before);
    if ("cause" in old && change.after === undefined) return old;
    const [oldText, earlier] = "cause" in old ? ["", old.cause] : [old.text, undefined];
    const [before, after] = await Promise.all([redact(oldText), redact(present.text)]);
    const lineEndsDiffer = before !== "" && after !== "" && before.includes("\r\n") !== after.includes("\r\n");
    // Where either side mixes the two kinds of line end, both keep them, or a change to some would not show.
    const isMixed = mixesLineEnds(before) || mixesLineEnds(after);
    const drawn = (text: string): string => (isMixed ? text : text.replaceAll("\r\n", "\n"));
    const blocks = await diffTexts(drawn(before), drawn(after), isProse);
    const isReencoded = oldText !== "" && oldText === present.text && hashOf(change.before) !== hashOf(change.after);
    const isRedacted = before !== oldText || after !== present.text;
    return { blocks, isProse, lineEndsDiffer, isReencoded, isRedacted, earlier };
  }

  async of(repo: number, change: FileChange): Promise<FileDiff> {
    const isProse = proseName.test(change.path);
    const key = `${repo} ${change.before} ${change.after} ${isProse}`;
    const diff = this.#files.get(key) ?? (await this.#compare(await clientFor(this.runtime, repo), change, isProse));
    this.#files.set(key, diff);
    return diff;
  }
}
