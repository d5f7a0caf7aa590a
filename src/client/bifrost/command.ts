import { randomUUID } from "node:crypto";
import { CommanderError } from "commander";
import { codePointsIn, labelOf, sessionIdForm, sessionLimits } from "../../api/basics.ts";
import type { Receipt, SessionView } from "../../api/outputs.ts";
import { PaidanClient } from "../client.ts";
import { showSession, showSessionHead, showTurn } from "../show.ts";
import { exitCodes, report, serverAddress, type Terminal, usageError } from "../terminal.ts";
import { type ClientOptions, Refused, Unreachable } from "../transport.ts";
import { Backlog, deliver, payloadOf, showQueued } from "./backlog.ts";
import type { KeyedEntry } from "./entry.ts";
import { bifrostProgram, type Options } from "./options.ts";

export const queuedNotice = "协作系统暂不可达,消息已入队待发送";

const entriesListed = 10;
const summaryTitle = /^[\s#*_]*[【[][协協]作[汇匯彙][总總][】\]]/;

interface Run {
  options: Options;
  terminal: Terminal;
  connection: ClientOptions;
  client: PaidanClient;
  backlog: Backlog;
}

interface Result {
  json: object;
  text: string;
  exitCode?: number;
}

function sessionIdIn({ sessionId }: Options): string {
  const id = sessionId?.trim() ?? "";
  if (sessionIdForm.test(id) && id.length <= sessionLimits.id) return id;
  throw usageError(
    "bad-session-id",
    id ? `"${id}" is not a session id: that is "bifrost" and a topic with no separators.` : "--session-id is missing.",
    'bifrost --session-id bifrostSkillArch --message "<question>"',
  );
}

/** A message with no session begins one. The id is made here, so that a retry or the queue goes to the same one. */
function newSessionId(): string {
  const day = new Date().toISOString().slice(0, 10).replaceAll("-", "");
  return `bifrost${day}${randomUUID().slice(0, 8)}`;
}

function beginsSession({ sessionId, message }: Options): boolean {
  return sessionId === undefined && message !== undefined;
}

async function messageIn({ options, terminal }: Run): Promise<string> {
  const typed = options.message === "-" ? await terminal.readInput() : (options.message ?? "");
  const message = typed.replace(/\r\n?/g, "\n").trim();
  const length = codePointsIn(message);
  if (message.includes("\0")) throw usageError("bad-request", "The message is not UTF-8 text.", "Save it as UTF-8.");
  if (length > sessionLimits.message) {
    const cause = `The message has ${length} characters and the limit is ${sessionLimits.message}.`;
    const next = "Shorten it, or put the material in a file and name the file.";
    throw new Refused(422, { code: "message-too-long", message: cause, next });
  }
  if (options.message !== undefined && message === "") {
    throw usageError("empty-message", "The message is empty.", 'Give it with --message "<text>".');
  }
  return message;
}

async function entryFor(run: Run): Promise<KeyedEntry> {
  const { options, connection } = run;
  const owner = labelOf(connection.token);
  return {
    version: 1,
    timestamp: new Date().toISOString(),
    session_id: beginsSession(options) ? newSessionId() : sessionIdIn(options),
    speaker: options.speaker || (owner?.agent ?? "anonymous"),
    target: options.target || "main",
    message: await messageIn(run),
    retries: options.retries,
    key: randomUUID(),
    owner,
    defaults: (["speaker", "target"] as const).filter((name) => !options[name]),
    lens: options.lens,
    context: options.context,
    close: options.close,
  };
}

async function enqueue({ backlog, terminal }: Run, entry: KeyedEntry, outage: Unreachable): Promise<Result> {
  const file = await backlog.queue.add(entry).catch((error: Error) => {
    throw new Unreachable(`${outage.message} The message could not be queued either: ${error.message}`);
  });
  terminal.warn(outage.message);
  if (!entry.owner)
    terminal.warn(
      `It was queued with no valid token. Set one, then run: bifrost --flush-queue --speaker ${entry.speaker}`,
    );
  return { json: { status: "queued", session_id: entry.session_id, file, notice: queuedNotice }, text: queuedNotice };
}

function answered(session: SessionView): Result {
  const text = session.status === "closed" ? showSession(session) : session.turns.map(showTurn).join("\n\n");
  return { json: { status: "answered", session_id: session.id, answer: session.turns.at(-1), session }, text };
}

/** The message is safe with the server by now, so an outage only ends the wait. */
async function awaitAnswer({ connection }: Run, id: string, after: number, wait: number): Promise<Result | undefined> {
  const client = new PaidanClient({ ...connection, retries: 0, timeout: 2 });
  const end = performance.now() + wait * 1000;
  try {
    for (let seen = after; ; ) {
      const session = await client.session(id, { after: seen, wait: (end - performance.now()) / 1000 });
      const speaker = labelOf(connection.token)?.agent.toLowerCase();
      // Passing the question round, or the speaker's own afterthought, is not the answer.
      const turns = session.turns.filter(({ message, agent }) => message !== "" && agent.toLowerCase() !== speaker);
      if (turns.length > 0 || session.status === "closed") return answered({ ...session, turns });
      if (session.turns.length === 0) return undefined;
      seen = session.turnCount;
    }
  } catch (error) {
    if (error instanceof Unreachable) return undefined;
    throw error;
  }
}

function accepted(id: string, { session, turn }: Receipt): Result {
  const hint = session?.status === "closed" ? "" : `\nWait for the next turn with: bifrost --session-id ${id} --wait`;
  const text = `Accepted. ${session ? showSessionHead(session) : id}${hint}`;
  return { json: { status: "accepted", session_id: id, session, turn }, text };
}

async function sendMessage(run: Run): Promise<Result> {
  const { options, client, backlog, connection } = run;
  const entry = await entryFor(run);
  if (beginsSession(options) && summaryTitle.test(entry.message)) {
    throw usageError("bad-session-id", "A summary ends a session, and --session-id is missing.", "bifrost --list");
  }
  if (options.dryRun) {
    const { session_id, speaker, target, close } = entry;
    const payload = {
      endpoint: connection.url,
      session_id,
      target,
      ...(close ? { close } : payloadOf(entry)),
      speaker,
    };
    return { json: payload, text: JSON.stringify(payload, null, 2) };
  }
  // Said at once, since the wait for an answer may be cut short.
  if (beginsSession(options)) run.terminal.warn(`New session. Go on with: bifrost --session-id ${entry.session_id}`);
  let receipt: Receipt;
  let began: number;
  try {
    // What was said first must arrive first.
    const { sent } = await backlog.flush();
    if (sent > 0) run.terminal.warn(`Sent ${sent} queued Bifrost message(s).`);
    began = performance.now();
    receipt = await deliver(client, entry);
  } catch (error) {
    if (error instanceof Unreachable) return enqueue(run, entry, error);
    throw error;
  }
  const { turn, session } = receipt;
  // Only a question is given a lens, and only a question is owed an answer.
  const waits = turn && (options.wait ?? (turn.lens !== undefined && turn.agent === session?.asker));
  const left = options.timeout - (performance.now() - began) / 1000;
  const answer = waits ? await awaitAnswer(run, entry.session_id, turn.number, left) : undefined;
  return answer ?? accepted(entry.session_id, receipt);
}

async function readThread(run: Run): Promise<Result> {
  const { options, client, backlog } = run;
  const id = sessionIdIn(options);
  await backlog.flush();
  const session = await client.session(id);
  if (!options.wait) return { json: session, text: showSession(session) };
  const { agent } = await client.me();
  // An answer that came before this call is still the next turn for whoever has not replied to it.
  const lastOwn = session.turns.findLast((turn) => turn.agent === agent)?.number ?? 0;
  const seen = session.awaiting.includes(agent) ? lastOwn : session.turnCount;
  const answer = await awaitAnswer(run, id, seen, options.timeout);
  return (
    answer ?? { json: { status: "accepted", session_id: session.id }, text: `No new turn. ${showSessionHead(session)}` }
  );
}

async function listSessions({ client, backlog }: Run): Promise<Result> {
  await backlog.flush();
  const sessions = await client.sessions();
  return { json: { sessions }, text: sessions.map(showSessionHead).join("\n") || "No open sessions." };
}

/** With a place, shows that entry whole, and with 0 only counts them. Without, lists the oldest. */
async function peekQueue({ backlog }: Run, place: number | true): Promise<Result> {
  const queued = await backlog.queue.list();
  const shown = place === true ? queued.slice(0, entriesListed) : queued.slice(place - 1, place);
  const lacking = place !== true && place > queued.length ? [`There is no entry ${place}.`] : [];
  return {
    json: { total: queued.length, entries: shown.map(({ name, entry }) => ({ file: name, ...entry })) },
    text: [`${queued.length} queued in ${backlog.queue.folder}`, ...shown.map(showQueued), ...lacking].join("\n"),
  };
}

async function clearQueue({ backlog, connection }: Run): Promise<Result> {
  const queued = await backlog.queue.list();
  const doomed = queued.filter(({ entry }) => !connection.token || !entry.owner || backlog.owns(entry));
  for (const { name } of doomed) await backlog.queue.remove(name);
  const counts = { cleared: doomed.length, left: queued.length - doomed.length };
  return { json: counts, text: `Deleted ${counts.cleared}; left ${counts.left} of other agents.` };
}

async function flushQueue({ backlog, options }: Run): Promise<Result> {
  const counts = await backlog.flush(options.speaker);
  const text = `Sent ${counts.sent}; refused ${counts.failed}; left ${counts.left} of other agents.`;
  return { json: counts, text, exitCode: counts.failed > 0 ? exitCodes.refused : exitCodes.done };
}

function carryOut(run: Run): Promise<Result> {
  const { options } = run;
  if (options.peekQueue !== undefined) return peekQueue(run, options.peekQueue);
  if (options.message !== undefined || options.close || (options.target && options.sessionId)) return sendMessage(run);
  if (options.dryRun) {
    throw usageError(
      "bad-request",
      "--dry-run goes with --message or --close.",
      "To see the queue: bifrost --peek-queue",
    );
  }
  if (options.clearQueue) return clearQueue(run);
  if (options.flushQueue) return flushQueue(run);
  return options.list ? listSessions(run) : readThread(run);
}

function prepare(options: Options, terminal: Terminal): Run {
  const { env, pause } = terminal;
  const port = env.BIFROST_PORT || undefined;
  const url = serverAddress(options.endpoint || env.BIFROST_URL || (port ? undefined : env.PAIDAN_URL), port);
  const token = (env.BIFROST_TOKEN || env.PAIDAN_TOKEN)?.trim();
  const connection = { url, token, timeout: options.timeout, retries: options.retries, pause };
  const client = new PaidanClient(connection);
  return { options, terminal, connection, client, backlog: new Backlog(client, token, terminal) };
}

/** The whole `bifrost` command. Returns its exit code. */
export async function runBifrost(words: string[], terminal: Terminal): Promise<number> {
  let options: Options;
  try {
    options = bifrostProgram(terminal).parse(words, { from: "user" }).opts<Options>();
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? exitCodes.done : exitCodes.usage;
    throw error;
  }
  let run: Run | undefined;
  try {
    run = prepare(options, terminal);
    const { json, text, exitCode = exitCodes.done } = await carryOut(run);
    terminal.out(options.json ? JSON.stringify(json) : text);
    return exitCode;
  } catch (error) {
    return report(error, options.json, terminal);
  } finally {
    if (!options.dryRun && options.peekQueue === undefined) await run?.backlog.showIncoming();
  }
}
