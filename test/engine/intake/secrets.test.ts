import { expect, test } from "vitest";
import { dispatchText, roster, startTeam } from "../../support/team.ts";

const places = [
  "title",
  "dispatch",
  "comment",
  "reason",
  "review",
  "edit",
  "commit",
  "branch",
  "base",
  "file",
  "output",
  "roster",
  "syntax",
];
const secret = Object.fromEntries(
  places.map((place) => [place, `gh${"p"}_${`${place}Zq7Lm2Xv9Tb4Kc8RZq7Lm2Xv9Tb4Kc8RZq7L`.slice(0, 36)}`]),
);

test("a secret reaches no comment, check, record, log or database file, wherever it was put", async () => {
  const team = await startTeam();
  const { lead, writer, checker, owner, hub } = team;
  const body = dispatchText({ task: `用${secret.dispatch}写`, output: "chapters/" });
  const issue = await lead.openIssue(hub, { title: `令牌 ${secret.title}`, body });
  await writer.comment(issue, `/ack ${secret.comment}`);
  const branch = `work-${secret.branch}`;
  await writer.push(hub, branch, { "chapters/01.md": "初稿" }, { message: `令牌是${secret.commit}` });
  const pull = await writer.openPull(hub, { head: branch, title: secret.title, body: `任务: #${issue.number}` });
  expect(team.reasons(pull)).toEqual(["secret-in-commit"]);
  expect(team.failures()).toHaveLength(1);
  const push = (files, options) => writer.push(hub, branch, files, { message: "写", ...options });
  await push({ "chapters/01.md": "初稿" }, { from: "main", force: true });
  expect(team.gate(pull)).toBe("in_progress");

  await writer.push(hub, secret.base, { "notes.md": "x" });
  await writer.editPull(pull, { base: secret.base });
  await team.passSeconds(8);
  expect(team.reasons(pull)).toEqual(["facts-unreadable"]);
  await writer.editPull(pull, { base: "main" });

  await push({ [`${secret.file}.txt`]: "x" });
  expect(team.reasons(pull)).toEqual(["outside-outputs"]);
  await push({ [`${secret.file}.txt`]: null, [`chapters/${secret.output}.md`]: "x" });
  await writer.editComment(
    await writer.comment(pull, `/fail credential ${secret.reason} 过期了`),
    `/sign ${secret.edit}`,
  );
  await checker.requestChanges(pull, { body: `别写 ${secret.review}` });
  await writer.comment(issue, "/ack");
  await checker.comment(pull, "/sign\n/lock");
  await push({ [`chapters/${secret.output}.md`]: "y" });
  expect(team.reasons(pull)).toContain("locked-file-changed");
  for (const text of [roster.replace("铸渊", secret.roster), `${roster}${secret.syntax}: x`])
    await owner.push(hub, "main", { ".github/paidan.yml": text }, { bypass: true });
  await team.sweep();
  await lead.comment(issue, "/status");

  const stored = await team.database.contents();
  const written = JSON.stringify(team.writes().map(({ requestBody }) => requestBody));
  const leaks = Object.entries({ written, logged: JSON.stringify(team.logs), stored }).flatMap(([where, text]) =>
    places.flatMap((place) => (text.includes(secret[place].slice(4)) ? `${place} ${where}` : [])),
  );
  expect(leaks).toEqual([]);
  expect(written).toContain("redacted");
});
