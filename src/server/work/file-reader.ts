import type { Runtime } from "../../engine/runtime.ts";
import type { RepoClient } from "../../github/client/client.ts";
import { pointerKind, readBlob } from "../../github/read/blobs.ts";
import { isPlainPath } from "../../protocol/work/outputs.ts";
import type { Formatter } from "../../render/formatter.ts";

const parallelReads = 8;
const omissionsListed = 20;

export interface SuppliedFile {
  path: string;
  /** In base64. */
  content: string;
  executable: boolean;
}

/** Reads files for one job, up to a limit, and keeps a list of what it left out. */
export class FileReader {
  readonly #omitted: string[] = [];
  readonly #left: { files: number; bytes: number };

  constructor(
    private readonly runtime: Runtime,
    private readonly format: Formatter,
    private readonly limits: { files: number; bytes: number },
  ) {
    this.#left = { ...limits };
  }

  get omitted(): string[] {
    const more = this.format.more(this.#omitted.length - omissionsListed);
    return [...this.#omitted.slice(0, omissionsListed), ...(more ? [more] : [])];
  }

  omit(path: string, why: "missing" | "not-a-file" | "not-text" | "limit"): void {
    const { say } = this.format;
    const [files, size] = [this.limits.files, `${this.limits.bytes / 2 ** 20} MiB`];
    const causes = {
      missing: say("不存在", "it does not exist"),
      "not-a-file": say("不是普通文件", "it is no plain file"),
      "not-text": say("不是文本", "it is not text"),
      limit: say(`超出 ${files} 个文件或 ${size} 的上限`, `it is past the limit of ${files} files or ${size}`),
    };
    this.#omitted.push(`${path}: ${causes[why]}`);
  }

  async read(
    repo: RepoClient,
    commit: string,
    isWanted: (path: string, entry: string) => boolean,
  ): Promise<SuppliedFile[]> {
    const tree = await this.runtime.git.knownTree(repo, commit);
    if (!tree) this.omit(repo.address.name, "limit");
    const wanted = [...(tree ?? [])].filter(([path, entry]) => isWanted(path, entry));
    const files: SuppliedFile[] = [];
    for (let start = 0; start < wanted.length; start += parallelReads) {
      const reads = wanted.slice(start, start + parallelReads).map(async ([path, entry]) => {
        const [sha = "", mode] = entry.split(":");
        if (pointerKind(entry) || !isPlainPath(path)) return this.omit(path, "not-a-file");
        if (this.#left.files-- <= 0 || this.#left.bytes <= 0) return this.omit(path, "limit");
        return { path, bytes: await readBlob(repo, sha), executable: mode === "100755" };
      });
      for (const { path, bytes, executable } of (await Promise.all(reads)).flatMap((file) => file ?? [])) {
        this.#left.bytes -= bytes.length;
        if (this.#left.bytes < 0) this.omit(path, "limit");
        else files.push({ path, content: bytes.toString("base64"), executable });
      }
    }
    return files;
  }
}
