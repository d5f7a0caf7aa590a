import { once } from "node:events";
import { join } from "node:path";
import { PaidanClient } from "../../client/client.ts";
import { type Language, rosterPath } from "../../protocol/identity/roster.ts";
import { type Display, displayOn } from "../../runner/display.ts";
import { runTeam } from "../../runner/runner.ts";
import { type Candidate, connect, inspectTeam, refuseProblems } from "../../runner/team/members.ts";
import { readTeam } from "../../runner/team/team-file.ts";
import { newBoardLink, newSignInLink } from "../../server/board/link.ts";
import { UsageError } from "../../server/usage-error.ts";
import { createToken } from "../tokens.ts";
import { asUsageError, makeTokens } from "../work/in-server.ts";
import { type Cast, castOf, rosterOf, scriptedEntries } from "./cast.ts";
import { type LocalHub, startLocalHub } from "./local-hub.ts";
import { heading, Narrator } from "./narrator.ts";
import { firstPlan, type Story, secondPlan, stories } from "./story.ts";
import { isCard, show } from "./transcript.ts";

export interface DemoOptions {
  language: Language;
  stay: boolean;
  team?: string;
}

const tasksInFirstPlan = 3;
/** Scripts need a few seconds. Past this something is wrong, and the demo says so and does not hang. */
const scriptedPatienceMs = 180_000;

class Demo {
  readonly #narrator: Narrator;

  constructor(
    private readonly local: LocalHub,
    private readonly cast: Cast,
    private readonly story: Story,
    private readonly interrupted: AbortSignal,
  ) {
    this.#narrator = new Narrator(local);
  }

  #scripted(except: string[]): Promise<Candidate[]> {
    return inspectTeam({ folder: this.local.folder, entries: scriptedEntries(this.cast, except) }, process.env);
  }

  /** Gives the plan as the controller, and lets the real runner work on it for as long as `watch` takes. */
  async #work(plan: string, team: Candidate[], watch: (display: Display) => Promise<void>): Promise<void> {
    const { service, folder } = this.local;
    const { store } = service.runtime;
    await makeTokens(store, team, undefined);
    await connect(team, service.url);
    refuseProblems(team);
    await new PaidanClient({ url: service.url, token: await createToken(store, this.cast.lead) }).plan(plan);
    const members = team.flatMap(({ member }) => member ?? []);
    const display = displayOn(process.stdout, [...Object.values(this.cast), "paidan"]);
    const stopping = new AbortController();
    const working = runTeam(members, { root: join(folder, "work"), display, signal: stopping.signal });
    await watch(display).finally(() => stopping.abort());
    await working;
    display.close();
  }

  async playFirstPlan(own: Candidate[]): Promise<void> {
    const narrator = this.#narrator;
    const plan = firstPlan(this.story);
    heading("The plan");
    show(`${this.cast.lead}, the controller, gives this plan, as with \`paidan plan\`:`, plan);
    heading("The work");
    const scripted = await this.#scripted(own.map(({ entry }) => entry.agent));
    const patience = own.length === 0 ? [AbortSignal.timeout(scriptedPatienceMs)] : [];
    const isMerged = (): boolean => narrator.count("Merged") === tasksInFirstPlan;
    await this.#work(plan, [...own, ...scripted], (display) =>
      narrator.follow(display, AbortSignal.any([this.interrupted, ...patience]), isMerged),
    );
    if (this.interrupted.aborted) return;
    await this.local.settle();
    this.#showRecords();
    // The demo is also a test of an installation.
    if (!isMerged()) throw new UsageError("The plan was not finished. The lines above say why.");
  }

  #showRecords(): void {
    const { hub } = this.local;
    heading("What is on record");
    const last = [...hub.comments.values()].findLast(
      (comment) => isCard(comment) && comment.thread.title === this.story.chapters[1]?.heading,
    );
    if (last) show(`The status card on #${last.thread.number}:`, last.body.split("<details>")[0]);
    for (const path of ["chapters/2.md", "OVERVIEW.md", "README.md"]) {
      const text = hub.read(path);
      if (text !== undefined) show(`${path} on ${hub.defaultBranch}:`, text);
    }
  }

  /** Gives more tasks to a scripted team with no controller, so that the board has something for the person to do. */
  async stay(): Promise<void> {
    const { cast, local, interrupted } = this;
    const narrator = this.#narrator;
    const atLastStage = (): number =>
      narrator.events.filter((event) => event.type === "AttemptStarted" && event.stage === "D-sign").length;
    const before = atLastStage();
    heading("Three more tasks, and now you are the controller");
    await this.#work(secondPlan(this.story, cast["writer-2"]), await this.#scripted([cast.lead]), async (display) => {
      await narrator.follow(display, interrupted, () => atLastStage() > before);
      const { runtime, url } = local.service;
      const place = [runtime.store, local.hub.id, url, runtime.now()] as const;
      display.text(
        [
          `\n${this.story.chapters[2]?.heading} waits for your signature, and the next two chapters are under way or waiting.`,
          `The board: ${(await newBoardLink(...place)).link}`,
          `To sign or reject there as ${cast.lead}: ${(await newSignInLink(...place, cast.lead)).link}`,
          "The server stays up. Press Ctrl-C to stop it.\n",
        ].join("\n"),
      );
      await narrator.follow(display, interrupted, () => false);
      if (!interrupted.aborted) await once(interrupted, "abort");
    });
  }
}

async function ownAgents(path: string | undefined): Promise<{ own: Candidate[]; cast: Cast }> {
  const all = path === undefined ? [] : await inspectTeam(await readTeam(path), process.env);
  refuseProblems(all);
  const cast = castOf(all.map(({ entry }) => entry.agent));
  const own = all.filter(({ entry }) => Object.values(cast).includes(entry.agent));
  const isOwn = (agent: string): boolean => own.some(({ entry }) => entry.agent === agent);
  const playing = Object.entries(cast).flatMap(([part, agent]) => (isOwn(agent) ? `${agent} as ${part}` : []));
  const scripted = Object.values(cast).filter((agent) => !isOwn(agent));
  console.log("The server, the runner and git are real. GitHub is a stand-in on this machine, and nothing is kept.");
  if (own.length > 0) console.log(`Your own agents play these parts: ${playing.join(", ")}.`);
  if (own.length < all.length) console.log(`The demo has no part for the other ${all.length - own.length}.`);
  if (scripted.length > 0) console.log(`These agents are scripted programs, with no model: ${scripted.join(", ")}.`);
  return { own, cast };
}

async function play({ language, stay, team }: DemoOptions): Promise<void> {
  const { own, cast } = await ownAgents(team);
  const story = stories[language];
  const interrupt = new AbortController();
  process.once("SIGINT", () => interrupt.abort()).once("SIGTERM", () => interrupt.abort());
  const files = { "README.md": `# ${story.title}\n`, "STYLE.md": story.policy, [rosterPath]: rosterOf(cast, language) };
  const local = await startLocalHub(files);
  try {
    const demo = new Demo(local, cast, story, interrupt.signal);
    await demo.playFirstPlan(own);
    if (interrupt.signal.aborted) return;
    if (stay) await demo.stay();
    else show("Next: add --stay to see the board, or --team team.yml to give the plan to your own agents.");
  } finally {
    await local.close();
  }
}

export function runDemo(options: DemoOptions): Promise<void> {
  return play(options).catch(asUsageError);
}
