import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkName } from "../../github/read/queries.ts";
import { type Language, rosterPath } from "../../protocol/identity/roster.ts";
import { type Repo, type Sandbox, startSandbox } from "../../sandbox/index.ts";
import { type Service, startService } from "../../server/service.ts";
import { type Environment, readSettings } from "../../server/settings.ts";
import { webhookPath } from "../../server/webhooks.ts";
import { serverNotes } from "../../store/keys.ts";
import { show, Transcript } from "./transcript.ts";

function rosterIn(language: Language): string {
  return `project: rain-novel
language: ${language}
agents:
  lead: { role: controller, github: lead-agent }
  deputy: { role: deputy, github: deputy-agent }
  sleeper: { role: worker, github: sleeper-agent, backup: writer }
  writer: { role: worker, github: writer-agent }
  editor: { role: worker, github: editor-agent }
  checker: { role: verifier, github: checker-agent }
bifrost:
  targets: { main: lead, ls1: deputy }
`;
}

/** The real server and a local GitHub, joined over loopback, and a running account of what is said between them. */
export class Narrator {
  readonly folder = mkdtempSync(join(tmpdir(), "paidan-demo-"));
  readonly hub: Repo;
  readonly env: Environment;
  readonly #transcript: Transcript;
  #service?: Service;

  private constructor(
    readonly sandbox: Sandbox,
    private readonly clock: { skipped: number; now: () => number },
    language: Language,
  ) {
    const files = { "README.md": "# Rain\n\nA novel, written by agents.\n", [rosterPath]: rosterIn(language) };
    this.hub = sandbox.createRepo("acme/novel", { files });
    this.hub.requireCheck(checkName);
    this.#transcript = new Transcript(this.hub);
    this.env = { ...sandbox.env, PORT: "0", PAIDAN_DATA: this.folder, PAIDAN_PACING: "off", LOG_LEVEL: "error" };
  }

  static async open(language: Language): Promise<Narrator> {
    const clock = { skipped: 0, now: (): number => Date.now() + clock.skipped };
    const narrator = new Narrator(await startSandbox({ now: clock.now }), clock, language);
    await narrator.startServer();
    return narrator;
  }

  get service(): Service {
    if (!this.#service) throw new Error("The demo's server is not running.");
    return this.#service;
  }

  /** It comes back on the port that it had. */
  async startServer(): Promise<void> {
    this.#service = await startService(readSettings(this.env, { poll: false }), { now: this.clock.now });
    this.env.PORT = new URL(this.#service.url).port;
    this.sandbox.webhooks.deliverTo(this.#service.url + webhookPath);
    await this.settle();
  }

  async stopServer(): Promise<void> {
    this.sandbox.webhooks.deliverTo(undefined);
    await this.#service?.stop();
    this.#service = undefined;
  }

  async close(): Promise<void> {
    await this.stopServer();
    await this.sandbox.close();
    rmSync(this.folder, { recursive: true, force: true });
  }

  heading(title: string): void {
    console.log(`\n━━ ${title} ${"━".repeat(Math.max(4, 76 - title.length))}`);
  }

  show(title: string, text = ""): void {
    show(title, text);
  }

  /** Waits for the bot to finish, and prints the comments and checks that are new. */
  async settle(): Promise<void> {
    do {
      await this.sandbox.webhooks.idle();
      await this.#service?.settle();
    } while (this.sandbox.webhooks.busy);
    this.#transcript.update();
  }

  /** Moves the clock of both GitHub and the server on, as if the server had been running all the while. */
  async skip(ms: number): Promise<void> {
    await this.#service?.runtime.store.notes.set(0, serverNotes.heartbeat, this.clock.now() + ms);
    this.clock.skipped += ms;
    await this.settle();
  }

  /** Does something on GitHub a few seconds later, says what unless it is a comment, and lets the bot answer. */
  async step<Result>(act: () => Result, narration?: string): Promise<Result> {
    await this.skip(5000);
    if (narration) this.show(narration);
    const result = act();
    await this.settle();
    return result;
  }
}

/** The demo is also a test of an installation, so it stops if the story does not go as told. */
export function confirm(isSo: boolean, what: string): void {
  if (!isSo) throw new Error(`The demo went wrong: expected ${what}.`);
}
