import type { DispatchView, Inbox, InboxItem, SessionHead, SessionView, TaskView, TurnView } from "../api/outputs.ts";

type Line = string | false | undefined;

function lines(...parts: Line[]): string {
  return parts.filter(Boolean).join("\n");
}

/** Indenting keeps a line of somebody's text from passing for one of ours. */
export function indented(text: string): string {
  return text.replace(/^/gm, "  ");
}

function field(name: string, value: string | undefined): Line {
  return value && `  ${name}: ${value.replaceAll("\n", "\n    ")}`;
}

/** A dependency is waited for as a whole, and has the task's number for its path. */
function showWait({ path, task }: DispatchView["waits"][number]): Line {
  return field("waits for", path === `#${task}` ? `the merge of #${task}` : `${path} of #${task}`);
}

function showDispatch(dispatch: DispatchView): string {
  return lines(
    field("task", dispatch.task),
    field("input", dispatch.inputs.join(", ")),
    ...dispatch.sources.map(({ path, commit }) => field("read", `${path} at ${commit}`)),
    ...dispatch.waits.map(showWait),
    field("output", dispatch.outputs.join(", ")),
    field("expect", dispatch.expect),
    field("signer", dispatch.signer),
  );
}

function showPlace({ pull, repository, setback }: Pick<TaskView, "pull" | "repository" | "setback">): string {
  return lines(
    pull ? field("pull request", `${pull.repository}#${pull.number}`) : field("repository", repository),
    setback &&
      field(
        `${setback.kind} by ${setback.by}`,
        setback.reason || (setback.kind === "rejected" ? "see the review's comments" : "no reason given"),
      ),
  );
}

function showDoubts({
  objections = [],
  missing = [],
  unchecked = [],
  redChecks = [],
  stale = [],
}: Pick<TaskView, "objections" | "missing" | "unchecked" | "redChecks" | "stale">): string {
  return lines(
    ...objections.map(({ by, text }) => field(`objection by ${by}`, text || "no reason could be read")),
    field("missing input", missing.join(", ")),
    field("unchecked", unchecked.join(", ")),
    ...redChecks.map(({ name, title, url }) => field("failed check", [name, title, url].filter(Boolean).join(", "))),
    ...stale.map(({ pattern, from, to }) =>
      field("changed input", `${pattern} (${from.slice(0, 7)}..${to.slice(0, 7)})`),
    ),
  );
}

export function showTurn({ number, speaker, agent, to, lens, message }: TurnView): string {
  const who = speaker === agent ? `<${agent}>` : `<${speaker}> (${agent})`;
  return lines(`${number}. ${who} → ${to.join(", ")}${lens ? ` [${lens}]` : ""}`, message && indented(message));
}

function showItem(item: InboxItem): string {
  const end = [field("deadline", item.deadline), field("next", item.command)];
  if (item.kind === "task") {
    const title = `#${item.task} ${item.stage}: ${item.action} (${item.title})`;
    return lines(
      title,
      field("issue", item.text?.trim()),
      item.dispatch && showDispatch(item.dispatch),
      showPlace(item),
      field("branch", item.branch),
      field("base", item.base),
      showDoubts(item),
      ...end,
      field("or", item.alternative),
    );
  }
  return lines(
    `${item.session}: ${item.action}`,
    ...[...item.earlier, item.turn].map((turn) => indented(showTurn(turn))),
    item.lens && field("lens", `${item.lens.name}: ${item.lens.asks}`),
    ...item.related.map(({ session, asker, judgement }) => field(`${asker} concluded in ${session}`, judgement)),
    ...end,
  );
}

export function showInbox({ agent, items, needs = [], pausedUntil }: Inbox): string {
  const tasks = new Set(items.map((item) => item.kind === "task" && item.task));
  const others = needs
    .filter(({ task }) => task === undefined || !tasks.has(task))
    .map(({ reference, kind, title, reason }) =>
      lines(`${reference}: ${kind}${title && ` (${title})`}`, field("why", reason)),
    );
  const listed = [...items.map(showItem), ...others].join("\n\n") || `Nothing waits on ${agent}.`;
  return lines(pausedUntil && `${agent} is paused until ${pausedUntil}.`, listed);
}

function showStage({
  stage,
  dispatch,
  acknowledged,
  handIn,
  signature,
  lock,
  skipped,
  queued,
}: TaskView["stages"][number]): Line {
  const facts = [
    dispatch && `owner ${dispatch.owner}`,
    skipped && "skipped",
    queued && `queued for ${queued.join(" or ")}`,
    acknowledged && !handIn && !signature && "working",
    handIn && !signature && "handed in",
    signature && `signed by ${signature.agent} (${signature.strength}) at ${signature.commit.slice(0, 7)}`,
    lock && "locked",
  ];
  return field(stage, facts.filter(Boolean).join(", "));
}

const awaited = { capacity: "queued", checks: "waiting for its checks", other: "waiting" };

export function showTaskLine({ number, status, stage, title, next }: TaskView): string {
  const turn = next && (next.action === "wait" ? awaited[next.awaits ?? "other"] : `${next.agent} to ${next.action}`);
  return `#${number} ${status} ${stage}${turn ? `, ${turn}` : ""} (${title})`;
}

export function showTask(task: TaskView): string {
  return lines(
    showTaskLine(task),
    ...task.stages.map(showStage),
    showPlace(task),
    showDoubts(task),
    ...(task.waits ?? []).map(showWait),
    ...(task.spent ?? []).map(({ agent, runs, seconds, tokens, usd }) =>
      field(`spent by ${agent}`, `runs ${runs}, ${Math.round(seconds)} s, ${tokens} tokens, ${usd.toFixed(2)} USD`),
    ),
    field("stalled", task.stalls.join(", ")),
    field(
      "gate",
      task.gate &&
        lines(task.gate.conclusion, ...task.gate.reasons.map(({ message, next = "" }) => `${message} ${next}`.trim())),
    ),
    field("deadline", task.next?.deadline),
    task.next && !task.next.awaits && field(`next, for ${task.next.agent}`, task.next.command),
    field("or", task.next?.alternative),
  );
}

export function showSessionHead({ id, issue, status, asker, awaiting }: SessionHead): string {
  const facts = [status, asker && `asked by ${asker}`, awaiting.length > 0 && `waiting on ${awaiting.join(", ")}`];
  return `${id}${issue ? ` #${issue}` : ""}: ${facts.filter(Boolean).join(", ")}`;
}

export function showSession(session: SessionView): string {
  const endings = session.endings.map(({ agent, conclusion }) =>
    conclusion
      ? lines(
          `【协作汇总】 ${agent}`,
          field("一致的观点", conclusion.agreements),
          field("分歧点", conclusion.disagreements),
          field("我的综合判断", conclusion.judgement),
        )
      : `Closed by ${agent} with no summary.`,
  );
  return [showSessionHead(session), ...session.turns.map(showTurn), ...endings].join("\n\n");
}
