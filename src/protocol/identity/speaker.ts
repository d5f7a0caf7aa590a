import { type CommandName, hasFlag } from "../commands/table.ts";
import type { Changeset } from "../model/changeset.ts";
import { taskOfThread } from "../model/lookups.ts";
import type { Refusal } from "../model/refusals.ts";
import { stageNames } from "../model/stages.ts";
import { ownerOf, type Task } from "../model/task.ts";
import { signerOf } from "../model/turn.ts";
import type { Account, Actor, Thread } from "../model/values.ts";
import type { Workspace } from "../model/workspace.ts";
import { entriesOf, writesFrom } from "./accounts.ts";
import { checkRight } from "./rights.ts";
import { type Agent, agentNamed, folded, isPattern, sameName } from "./roster.ts";

/** How a request reached the bot. */
export interface Act {
  /** GitHub's sender, or the agent whose API token was used. */
  from: { account: Account } | { agent: string };
  thread: Thread;
  isPull: boolean;
  title: string;
  /** Found while catching up, rather than delivered as it happened. */
  late: boolean;
  /** Set if the request is a review's verdict. */
  review?: { id: number; commit?: string };
  /** The comment that it came in. Ids order the comments of one second. */
  comment?: number;
  /** It came in text that its author edited in, or that somebody else has edited. */
  edit?: "own" | "foreign";
  /** Whose text it was, where the sender is an editor. */
  author?: Account;
}

export interface SpeakerHints {
  command: CommandName;
  as?: string;
  /** Whom a shared login is taken for, in order. Empty where nobody is ever inferred. */
  likely: (string | undefined)[];
}

export function isRefusal(result: object): result is Refusal {
  return "code" in result;
}

async function asMaintainer(changeset: Changeset, act: Act, account: Account): Promise<Actor | undefined> {
  // A task is the hub's, so maintaining a content repository gives no say over it.
  const { hub } = await changeset.workspace();
  if (!("account" in act.from) || !(await changeset.facts.isMaintainer(hub.id, account))) return undefined;
  return { agent: account.login, login: account.login, strength: "account", maintainer: true };
}

/** Two agents of this account have owned one stage, so a bare command may be the replaced one's. */
function hadTakeover(workspace: Workspace, task: Task, account: Account): boolean {
  return stageNames.some((stage) => {
    const owners = new Set([ownerOf(task, stage) ?? [], task.stages[stage].formerOwners ?? []].flat().map(folded));
    return [...owners].filter((id) => writesFrom(workspace, id, account)).length > 1;
  });
}

/** Which of the account's agents speaks, where the text does not say. Undefined if it must say. */
async function inferAgent(
  changeset: Changeset,
  act: Act,
  account: Account,
  hints: SpeakerHints,
): Promise<Agent | undefined> {
  const [workspace, roster] = [await changeset.workspace(), await changeset.roster()];
  const [first, second] = entriesOf(workspace, account);
  if (!first || hasFlag(hints.command, "readOnly") || (!second && !isPattern(first.id))) return first;
  if (second && roster.sharedAccounts === "named") return undefined;
  const task = await taskOfThread(changeset, act.thread);
  if (task && !act.review && hints.command !== "dispatch" && hadTakeover(workspace, task, account)) return undefined;
  // A login with one entry is not shared, but a pattern still leaves open which of its agents this is.
  const involved =
    task && !second ? [signerOf(task, task.current, roster), ownerOf(task, task.current), ...task.agents] : [];
  const likely = [...hints.likely, ...involved].find((id) => writesFrom(workspace, id, account));
  if (likely !== undefined) return agentNamed(roster, likely);
  return second ? undefined : first;
}

/** The agents that write from the account, the likeliest first. A pattern stands for those of the task that it covers. */
export async function candidatesFor(
  changeset: Changeset,
  act: Act,
  account: Account,
  { likely }: Pick<SpeakerHints, "likely">,
): Promise<string[]> {
  const workspace = await changeset.workspace();
  const entries = entriesOf(workspace, account).map(({ id }) => id);
  const ofTask = (await taskOfThread(changeset, act.thread))?.agents ?? [];
  const named = [...likely, ...entries.filter((id) => !isPattern(id)), ...ofTask].filter((id): id is string =>
    writesFrom(workspace, id, account),
  );
  return named.length > 0 ? [...new Set(named)] : entries;
}

async function behindAccount(
  changeset: Changeset,
  act: Act,
  account: Account,
  hints: SpeakerHints,
): Promise<Actor | Refusal> {
  const workspace = await changeset.workspace();
  const entries = entriesOf(workspace, account);
  const [first, second] = entries;
  if (hints.as === "maintainer" || !first || !workspace.roster) {
    const maintainer = await asMaintainer(changeset, act, account);
    if (maintainer) return maintainer;
    return first ? { code: "not-your-agent", agent: "maintainer" } : { code: "not-on-roster", login: account.login };
  }
  const agent =
    hints.as === undefined ? await inferAgent(changeset, act, account, hints) : agentNamed(workspace.roster, hints.as);
  if (!agent && hints.as !== undefined) return { code: "unknown-agent", agent: hints.as };
  if (!agent)
    return {
      code: "say-who",
      command: `/${hints.command}`,
      candidates: await candidatesFor(changeset, act, account, hints),
    };
  if (hints.as !== undefined && !writesFrom(workspace, agent.id, account))
    return { code: "not-your-agent", agent: agent.id };
  if (
    second &&
    !hasFlag(hints.command, "readOnly") &&
    !isPattern(agent.id) &&
    (await changeset.facts.hasToken(agent.id))
  ) {
    return { code: "token-required", agent: agent.id, act: hints.command };
  }
  return { agent: agent.id, login: account.login, strength: second ? "asserted" : "account" };
}

/** Who is speaking. Identity comes from the sender or the token; text can only choose among what those allow. */
export async function identify(changeset: Changeset, act: Act, hints: SpeakerHints): Promise<Actor | Refusal> {
  let actor: Actor | Refusal;
  if ("account" in act.from) {
    actor = await behindAccount(changeset, act, act.from.account, hints);
  } else {
    const roster = await changeset.roster();
    const agent = agentNamed(roster, act.from.agent);
    if (!agent) return { code: "unknown-agent", agent: act.from.agent };
    if (hints.as !== undefined && !sameName(agentNamed(roster, hints.as)?.id, agent.id)) {
      return { code: "not-your-agent", agent: hints.as };
    }
    actor = { agent: agent.id, strength: "token" };
  }
  if (!isRefusal(actor)) changeset.speaker = actor.agent;
  return actor;
}

/** Identifies the speaker, and checks that it may do the act. */
export async function authorise(
  changeset: Changeset,
  act: Act,
  hints: SpeakerHints,
  task?: Task,
): Promise<Actor | Refusal> {
  const actor = await identify(changeset, act, hints);
  if (isRefusal(actor)) return actor;
  return checkRight(hints.command, actor, (await changeset.workspace()).roster, task) ?? actor;
}
