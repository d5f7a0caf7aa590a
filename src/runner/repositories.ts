import { join } from "node:path";
import type { FetchAccess } from "../api/work.ts";
import { folderName } from "./folders.ts";
import { Checkouts } from "./git/checkouts.ts";
import type { Remote } from "./git/mirror.ts";
import type { Member } from "./jobs/context.ts";

/** A clone may take a while, and the token must outlast it. */
const spareTokenMs = 10 * 60_000;

/** The mirrors that all the agents of a runner share, and the tokens that read them. Those stay in memory. */
export class Repositories {
  readonly #checkouts = new Map<string, Checkouts>();
  readonly #access = new Map<string, FetchAccess>();

  constructor(private readonly root: string) {}

  open({ client }: Member, name: string, url: string): { checkouts: Checkouts; remote: Remote } {
    const key = folderName(name);
    const checkouts = this.#checkouts.get(key) ?? new Checkouts(join(this.root, "mirrors", key));
    this.#checkouts.set(key, checkouts);
    const token = async (): Promise<string> => {
      const known = this.#access.get(key);
      const isGood = known && Date.parse(known.expiresAt) > Date.now() + spareTokenMs;
      const access = isGood ? known : await client.work.fetchAccess(name);
      this.#access.set(key, access);
      return access.token;
    };
    return { checkouts, remote: { url, token, forgetToken: () => this.#access.delete(key) } };
  }

  async idle(): Promise<void> {
    await Promise.all([...this.#checkouts.values()].map((checkouts) => checkouts.idle()));
  }
}
