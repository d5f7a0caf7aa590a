import { setImmediate } from "node:timers/promises";
import type { Incoming } from "../../github/webhooks/inbox-payloads.ts";
import { readWebhook } from "../../github/webhooks/read-webhook.ts";
import type { RepositoryData } from "../../github/webhooks/schemas.ts";
import type { Runtime } from "../runtime.ts";
import { noteRepo } from "./discovery.ts";
import { followTexts } from "./seen.ts";

/** The one way in. What arrives in the same turn of the event loop shares one write to disk. */
export class Intake {
  readonly #known = new Set<number>();
  #batch?: { incoming: Incoming[]; stored: Promise<void> };

  constructor(
    private readonly runtime: Runtime,
    private readonly rediscover: () => void,
  ) {}

  /** Resolves once the items are durable. */
  submit(incoming: Incoming[]): Promise<void> {
    if (!this.#batch) {
      const batch: Incoming[] = [];
      const stored = setImmediate().then(async () => {
        this.#batch = undefined;
        const { store, backpressure, now, wake } = this.runtime;
        const gained = await store.transaction(async (writing) =>
          writing.inbox.add(await followTexts(writing, batch), now()),
        );
        backpressure.arrivedTogether(batch.length);
        for (const workspace of gained) wake("decide", workspace);
      });
      this.#batch = { incoming: batch, stored };
    }
    this.#batch.incoming.push(...incoming);
    return this.#batch.stored;
  }

  async #meet(repository: RepositoryData, installation: number, incoming: Incoming[]): Promise<void> {
    if (this.#known.has(repository.id)) return;
    // A late webhook may carry an old name, so only GitHub's own listing changes a repository that is known.
    if (!(await this.runtime.store.repos.get(repository.id))) {
      await noteRepo(
        this.runtime,
        repository,
        installation,
        Math.min(this.runtime.now(), ...incoming.map(({ at }) => at)),
      );
    }
    this.#known.add(repository.id);
  }

  /** Takes a webhook whose signature has been verified. */
  async webhook(name: string, delivery: string, payload: unknown): Promise<void> {
    const { github, log, now } = this.runtime;
    const { incoming, source, reachChanged } = await readWebhook(name, payload, github.knownBotLogin, now());
    github.hearsWebhooks = true;
    log.debug({ delivery, event: name, kept: incoming.length }, "Received a webhook");
    if (reachChanged) this.rediscover();
    if (!source || incoming.length === 0) return;
    // At once, since an act that is ahead of it in the inbox may have followed the push.
    for (const { body } of incoming) if ("move" in body && body.move) github.pushes.note(body.move, now());
    await this.#meet(source.repository, source.installation, incoming);
    await this.submit(incoming.map((item) => ({ ...item, delivery })));
  }
}
