import { stages } from "./cast.ts";
import { behindLabel, doubts, hidings, targets } from "./typing.ts";

// What an agent does when it is called, as steps: `run`, after `waitMs` more than usual, and not before `once` holds.

export const heading = "结尾";

export function work(crew, { agent, stage }) {
  const { voice, cast, name } = crew;
  const write = (text) => () => {
    voice.push(agent, `${name}, draft ${voice.commits.length}\n${text}`);
    crew.pull ??= voice.user(agent).openPull(crew.hub, { head: name, body: `任务: #${crew.issue.number}` });
  };
  // A rough draft falls short of 期望, so whoever judges it in place of the next one blames its writer for nothing.
  const drafts = stage === "C-audit" ? [] : [crew.does("rough draft", 0.25) && write(""), write(`\n# ${heading}\n`)];
  const chat = crew.pick([
    () => voice.say("status", agent, stage, "/status"),
    () => voice.say("fail", agent, stage, `/fail other note ${voice.acts.length}`),
    ...Array(6),
  ]);
  const bare = cast.sharing === "allow" && crew.ignoredCalls < 2;
  const own = {};
  const keepsOneComment = !cast.apiUsers.includes(agent) && crew.does("one comment", 0.25);
  const ack = () => {
    if (!keepsOneComment) return voice.say("ack", agent, stage, "/ack", { bare });
    const isEditedIn = crew.does("late ack", 0.3);
    const text = isEditedIn ? "看到了" : voice.named(agent, "/ack");
    own.comment = voice.post(isEditedIn ? "prose" : "ack", agent, stage, text).comment;
    if (isEditedIn) voice.edit("ack", agent, stage, own.comment, voice.named(agent, "/ack"));
  };
  // For longer than `timeouts.silence`, edits are its only sign of life.
  const isSlow = keepsOneComment && !crew.pull && crew.does("slow work", 0.4);
  const progress = { waitMs: 45_000, run: () => voice.edit("progress", agent, stage, own.comment, "还在写") };
  const handIn = () =>
    keepsOneComment
      ? voice.edit("hand-in", agent, stage, own.comment, voice.named(agent, "/sign"))
      : voice.say("hand-in", agent, stage, "/sign", { bare });
  // In the call's own second, what was said for the attempt before could not be told from what is said for this one.
  return [{ waitMs: 1000, run: ack }, ...Array(isSlow ? 3 : 0).fill(progress), chat, ...drafts, crew.whenSound(handIn)];
}

/** Things that look like a signature and a lock, and are neither. The signer then takes its time. */
function falseStart(crew, { agent, stage }) {
  const { voice } = crew;
  const commands = [`/sign ${stage}`, "/lock"].map((command) => voice.named(agent, command));
  const muse = (text) => voice.post("prose", agent, stage, text);
  const nearMisses = [];
  const start = crew.pick([
    () => muse(crew.pick(hidings)(commands.join("\n"))),
    () => voice.edit("forgery", crew.pick([agent, "editor"]), stage, muse("在看").comment, commands.join("\n")),
    () => nearMisses.push(voice.post("near miss", agent, stage, behindLabel(commands[0]))),
  ]);
  return [start, { waitMs: 3000, once: () => nearMisses.every((act) => voice.isRefused(act)), run: () => undefined }];
}

/** `after` is called at the signature or at the lock. */
export function signAndLock(crew, job, { isFirst, after }) {
  const { agent, stage } = job;
  const { voice, cast } = crew;
  // A review or a label can't say who is behind a shared login.
  const mayClick = isFirst && !cast.shares(agent) && !cast.apiUsers.includes(agent);
  const sign = () =>
    mayClick && crew.does("review", 0.5)
      ? voice.review("sign", agent, stage, "approve")
      : voice.say("sign", agent, stage, `/sign ${stage}`);
  const lock = () => {
    const thread = crew.does("label", 0.6) && crew.pick([crew.issue, crew.pull]);
    if (!mayClick || !thread || thread.labels.includes("@lock")) return voice.say("lock", agent, stage, "/lock");
    voice.user(agent).label(thread, "@lock");
    voice.noteEvent("lock", agent, stage, thread);
  };
  const chosen = crew.pick([sign, lock]);
  const steps = [sign, lock].map((act) =>
    crew.whenSound(() => {
      act();
      if (act === chosen) after?.();
    }),
  );
  return [...(isFirst && crew.does("false start", 0.2) ? falseStart(crew, job) : []), ...steps];
}

export function reject(crew, agent, stage, { onGitHub = false } = {}) {
  const { voice, cast } = crew;
  const reason = `${crew.name} is too thin`;
  const to = crew.pick(stages.slice(0, Math.min(stages.indexOf(stage), 2) + 1));
  const say = (command) =>
    onGitHub
      ? voice.post("reject", agent, stage, voice.named(agent, command))
      : voice.say("reject", agent, stage, command);
  const ways = [
    () => say(`/reject ${reason}`),
    () => Object.assign(say(`/reject ${crew.pick(targets)(to)} ${reason}`), { to }),
    () => voice.sayOnDiff("reject", agent, stage, `/reject ${reason}`),
    !cast.shares(agent) &&
      (() => voice.review("reject", agent, stage, "requestChanges", { body: crew.pick([reason, ""]) })),
  ];
  crew.pick(ways.filter(Boolean))();
}

/** A near miss of a rejection. Gives the step that follows the bot's answer: a rejection if `insists`, or `/withdraw`. */
export function doubt(crew, agent, stage, insists) {
  const { voice } = crew;
  const act = voice.post("doubt", agent, stage, voice.named(agent, crew.pick(doubts)));
  const settle = () =>
    insists
      ? reject(crew, agent, stage, { onGitHub: true })
      : voice.post("withdraw", agent, stage, voice.named(agent, "/withdraw"));
  return { waitMs: crew.pick([1000, 20_000]), once: () => voice.isRefused(act), run: settle };
}
