import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { toStamp } from "../../src/sandbox/index.ts";

function onGitHub(hub) {
  const line = (id, at, thread, { login }, what) => ({
    id,
    at,
    text: `${id} #${thread?.number ?? "-"} ${login}: ${what}`,
  });
  const brief = (text) => text.replaceAll(/\s+/g, " ").slice(0, 170);
  const posts = [...hub.comments.values(), ...hub.reviewComments.values()];
  const reviews = hub.pulls.flatMap((pull) => pull.reviews);
  return [
    ...posts.map(({ id, createdAt, thread, author, body, reactions }) =>
      line(id, createdAt, thread, author, `${brief(body)} ${reactions}`),
    ),
    ...posts.flatMap(({ id, thread, edits, author }) =>
      author.app?.slug === "paidan" ? [] : edits.map(({ at, editor }) => line(id, at, thread, editor, "edited it")),
    ),
    ...reviews.map(({ id, submittedAt, pull, author, state }) => line(id, submittedAt, pull, author, state)),
    ...hub.events.map(({ id, createdAt, thread, actor, event, details }) =>
      line(id, createdAt, thread, actor, `${event} ${details.label?.name ?? ""}`),
    ),
    ...hub.activity.map(({ id, at, actor, ref, after }) => line(id, at, undefined, actor, `pushed ${ref} ${after}`)),
    ...[...hub.checkRuns.values()].map(({ id, startedAt, author, headSha, conclusion, completedAt }) =>
      line(id, startedAt, undefined, author, `check on ${headSha}: ${conclusion} at ${completedAt}`),
    ),
  ].sort((a, b) => a.id - b.id);
}

/** Writes what happened on GitHub and in the bot's log to a file, second by second, and returns its path. */
export function saveTranscript({ sandbox, hub, bot, groups, random, faults }) {
  const logged = bot.log.map(({ time, msg, cause, events, reason, act, write }) => ({
    at: toStamp(time),
    text: `    ${[msg, cause, act, write, events, reason].filter(Boolean).join(" · ")}`,
  }));
  const refused = sandbox.calls
    .filter(({ status }) => status >= 400)
    .map(({ at, status, method, path }) => ({ at: toStamp(at), text: `    ${status} for ${method} ${path}` }));
  const lines = [...onGitHub(hub), ...refused, ...logged].sort((a, b) => a.at.localeCompare(b.at));
  const accounts = groups.map(({ issue, pull, twist }) => `#${issue?.number} and #${pull?.number}: ${twist}`);
  const path = join(mkdtempSync(join(tmpdir(), `paidan-seed-${random.seed}-`)), "transcript.txt");
  writeFileSync(
    path,
    [
      ...accounts,
      JSON.stringify({ ...faults.odds, ...faults.lag }),
      ...lines.map(({ at, text }) => `${at.slice(11, 19)} ${text}`),
      "",
    ].join("\n"),
  );
  return path;
}
