import { stages } from "./accounts.ts";
import { behindLabel, doubts, hidings, targets } from "./typing.ts";

// What an agent does when it is called, as steps: `run`, after `waitMs` more than usual, and not before `once` holds.

export const heading = "结尾";

export function work(group, { agent, stage }) {
  const { channels, accounts, name } = group;
  const write = (text) => () => {
    channels.push(agent, `${name}, draft ${channels.commits.length}\n${text}`);
    group.pull ??= channels.user(agent).openPull(group.hub, { head: name, body: `任务: #${group.issue.number}` });
  };
  // A rough draft falls short of 期望, so whoever judges it in place of the next one blames its writer for nothing.
  const drafts = stage === "C-audit" ? [] : [group.does("rough draft", 0.25) && write(""), write(`\n# ${heading}\n`)];
  const chat = group.pick([
    () => channels.say("status", agent, stage, "/status"),
    () => channels.say("fail", agent, stage, `/fail other note ${channels.acts.length}`),
    ...Array(6),
  ]);
  const bare = accounts.sharing === "allow" && group.ignoredCalls < 2;
  const own = {};
  const keepsOneComment = !accounts.apiUsers.includes(agent) && group.does("one comment", 0.25);
  const ack = () => {
    if (!keepsOneComment) return channels.say("ack", agent, stage, "/ack", { bare });
    const isEditedIn = group.does("late ack", 0.3);
    const text = isEditedIn ? "看到了" : channels.named(agent, "/ack");
    own.comment = channels.post(isEditedIn ? "prose" : "ack", agent, stage, text).comment;
    if (isEditedIn) channels.edit("ack", agent, stage, own.comment, channels.named(agent, "/ack"));
  };
  // For longer than `timeouts.silence`, edits are its only sign of life.
  const isSlow = keepsOneComment && !group.pull && group.does("slow work", 0.4);
  const progress = { waitMs: 45_000, run: () => channels.edit("progress", agent, stage, own.comment, "还在写") };
  const handIn = () =>
    keepsOneComment
      ? channels.edit("hand-in", agent, stage, own.comment, channels.named(agent, "/sign"))
      : channels.say("hand-in", agent, stage, "/sign", { bare });
  // In the call's own second, what was said for the attempt before could not be told from what is said for this one.
  return [
    { waitMs: 1000, run: ack },
    ...Array(isSlow ? 3 : 0).fill(progress),
    chat,
    ...drafts,
    group.whenSound(handIn),
  ];
}

/** Things that look like a signature and a lock, and are neither. The signer then takes its time. */
function falseStart(group, { agent, stage }) {
  const { channels } = group;
  const commands = [`/sign ${stage}`, "/lock"].map((command) => channels.named(agent, command));
  const muse = (text) => channels.post("prose", agent, stage, text);
  const nearMisses = [];
  const start = group.pick([
    () => muse(group.pick(hidings)(commands.join("\n"))),
    () => channels.edit("forgery", group.pick([agent, "editor"]), stage, muse("在看").comment, commands.join("\n")),
    () => nearMisses.push(channels.post("near miss", agent, stage, behindLabel(commands[0]))),
  ]);
  return [
    start,
    { waitMs: 3000, once: () => nearMisses.every((act) => channels.isRefused(act)), run: () => undefined },
  ];
}

/** `after` is called at the signature or at the lock. */
export function signAndLock(group, job, { isFirst, after }) {
  const { agent, stage } = job;
  const { channels, accounts } = group;
  // A review or a label can't say who is behind a shared login.
  const mayClick = isFirst && !accounts.shares(agent) && !accounts.apiUsers.includes(agent);
  const sign = () =>
    mayClick && group.does("review", 0.5)
      ? channels.review("sign", agent, stage, "approve")
      : channels.say("sign", agent, stage, `/sign ${stage}`);
  const lock = () => {
    const thread = group.does("label", 0.6) && group.pick([group.issue, group.pull]);
    if (!mayClick || !thread || thread.labels.includes("@lock")) return channels.say("lock", agent, stage, "/lock");
    channels.user(agent).label(thread, "@lock");
    channels.noteEvent("lock", agent, stage, thread);
  };
  const chosen = group.pick([sign, lock]);
  const steps = [sign, lock].map((act) =>
    group.whenSound(() => {
      act();
      if (act === chosen) after?.();
    }),
  );
  return [...(isFirst && group.does("false start", 0.2) ? falseStart(group, job) : []), ...steps];
}

export function reject(group, agent, stage, { onGitHub = false } = {}) {
  const { channels, accounts } = group;
  const reason = `${group.name} is too thin`;
  const to = group.pick(stages.slice(0, Math.min(stages.indexOf(stage), 2) + 1));
  const say = (command) =>
    onGitHub
      ? channels.post("reject", agent, stage, channels.named(agent, command))
      : channels.say("reject", agent, stage, command);
  const ways = [
    () => say(`/reject ${reason}`),
    () => Object.assign(say(`/reject ${group.pick(targets)(to)} ${reason}`), { to }),
    () => channels.sayOnDiff("reject", agent, stage, `/reject ${reason}`),
    !accounts.shares(agent) &&
      (() => channels.review("reject", agent, stage, "requestChanges", { body: group.pick([reason, ""]) })),
  ];
  group.pick(ways.filter(Boolean))();
}

/** A near miss of a rejection. Gives the step that follows the bot's answer: a rejection if `insists`, or `/withdraw`. */
export function doubt(group, agent, stage, insists) {
  const { channels } = group;
  const act = channels.post("doubt", agent, stage, channels.named(agent, group.pick(doubts)));
  const settle = () =>
    insists
      ? reject(group, agent, stage, { onGitHub: true })
      : channels.post("withdraw", agent, stage, channels.named(agent, "/withdraw"));
  return { waitMs: group.pick([1000, 20_000]), once: () => channels.isRefused(act), run: settle };
}
