import { mkdtemp, readdir, rename, stat } from "node:fs/promises";
import { join } from "node:path";
import { Checkout, removeFolder } from "./checkout.ts";
import { Mirror } from "./mirror.ts";

/** The index of about 1,000 files. A smaller repository is checked out faster than a spare could help. */
const spareFromIndexBytes = 80_000;
const abandonedAfterMs = 3_600_000;

/**
 * Makes fresh checkouts of one repository. Writing 10,000 files takes most of a second, so for a large repository one
 * spare is written ahead of time. No program has worked in it, and only what has changed since is left to write.
 */
export class Checkouts {
  readonly mirror: Mirror;
  readonly #spare: string;
  #makingSpare: Promise<void> | undefined;

  constructor(private readonly folder: string) {
    this.mirror = new Mirror(folder);
    this.#spare = join(folder, "spare");
  }

  /** The commit must have been fetched, and `folder` must not exist. */
  async make(folder: string, commit: string): Promise<Checkout> {
    await this.idle();
    await rename(this.#spare, folder).catch(() => {});
    const checkout = new Checkout(folder);
    await checkout.fill(this.mirror.objects, commit);
    await checkout.addProgramsRepository(this.mirror.objects, commit);
    if ((await stat(checkout.index)).size >= spareFromIndexBytes) {
      // Without a spare the next checkout is only slower, and it reports a full disk itself.
      this.#makingSpare ??= this.#makeSpare(commit)
        .catch(() => {})
        .finally(() => (this.#makingSpare = undefined));
    }
    return checkout;
  }

  async idle(): Promise<void> {
    await this.#makingSpare;
  }

  async #makeSpare(commit: string): Promise<void> {
    const unfinished = await mkdtemp(join(this.folder, "unfinished-"));
    await new Checkout(unfinished).fill(this.mirror.objects, commit);
    await rename(unfinished, this.#spare).catch(() => removeFolder(unfinished));
    for (const name of await readdir(this.folder)) {
      const path = join(this.folder, name);
      const isAbandoned = name.startsWith("unfinished-") && (await stat(path)).mtimeMs < Date.now() - abandonedAfterMs;
      if (isAbandoned) await removeFolder(path);
    }
  }
}
