import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { listen, setup } from "./setup.ts";

test("each act sends its signed webhooks, in order", async () => {
  const { sandbox, api, repo, installation, lead, worker, propose } = await setup();
  const { take } = await listen(sandbox);
  const expectHooks = async (names: string) => {
    const hooks = await take();
    expect(hooks.map(({ name }) => name)).toEqual(names.split(/\s+/));
    for (const { body, headers, payload } of hooks) {
      const signature = createHmac("sha256", sandbox.app.webhookSecret).update(body).digest("hex");
      expect([headers["x-hub-signature-256"], payload.installation.id]).toEqual([
        `sha256=${signature}`,
        installation.id,
      ]);
    }
    return hooks.map(({ payload }) => payload);
  };

  const issue = lead.openIssue(repo, { title: "任务", labels: ["task"] });
  const comment = lead.comment(issue, "派单");
  worker.editComment(comment, "改");
  lead.deleteComment(comment);
  const [, , created, edited] = await expectHooks(
    "issues.opened issues.labeled issue_comment.created issue_comment.edited issue_comment.deleted",
  );
  expect(created.comment.body).toBe("派单");
  expect(edited).toMatchObject({
    sender: { login: "worker" },
    comment: { user: { login: "lead" } },
    changes: { body: { from: "派单" } },
  });

  await api("PATCH issues/1", { title: "t", labels: [], state: "closed" });
  lead.reopen(issue);
  lead.deleteIssue(issue);
  const [own] = await expectHooks("issues.edited issues.unlabeled issues.closed issues.reopened issues.deleted");
  expect(own.sender).toMatchObject({ login: "paidan[bot]", type: "Bot" });

  const pull = propose("work");
  worker.push(repo, "work", { "README.md": null, "work.md": "2", new: "n" });
  lead.dismiss(lead.approve(pull));
  const [, opened, push, moved, approved] = await expectHooks(
    "push pull_request.opened push pull_request.synchronize pull_request_review.submitted pull_request_review.dismissed",
  );
  expect(push.commits).toMatchObject([{ added: ["new"], modified: ["work.md"], removed: ["README.md"] }]);
  expect(moved).toMatchObject({ before: opened.pull_request.head.sha, after: pull.headSha });
  expect(approved.review).toMatchObject({ state: "approved", commit_id: pull.headSha });

  lead.forcePush(repo, "release", "main");
  worker.editPull(pull, { base: "release", draft: true });
  worker.editPull(pull, { draft: false });
  const [, retargeted] = await expectHooks(
    "push pull_request.edited pull_request.converted_to_draft pull_request.ready_for_review",
  );
  expect(retargeted.changes.base.ref.from).toBe("main");

  const run = sandbox.bot.reportCheck(repo, "work", "paidan");
  lead.rerun(run);
  lead.rerun(run, { suite: true });
  for (const group of lead.enqueue(pull)) lead.mergeGroup(group);
  await expectHooks(`check_run.completed check_run.rerequested check_suite.rerequested push merge_group.checks_requested
    push pull_request.closed push merge_group.destroyed`);

  repo.rename("moved");
  repo.archive();
  const other = sandbox.createRepo("acme/other");
  installation.suspend();
  lead.openIssue(other, { title: "unheard" });
  installation.uninstall();
  await expectHooks(
    "repository.renamed repository.archived installation_repositories.added installation.suspend installation.deleted",
  );
});

test("webhooks can be held, reordered, dropped, repeated and delayed", async () => {
  const { sandbox, repo, lead } = await setup();
  const { webhooks } = sandbox;
  const issue = lead.openIssue(repo, { title: "t" });
  const { take } = await listen(sandbox);
  const say = (letters: string) => [...letters].map((letter) => lead.comment(issue, letter));
  const heard = async () => (await take()).map(({ payload }) => payload.comment.body).join("");

  webhooks.hold();
  say("abc");
  expect(await heard()).toBe("");
  webhooks.release([2, 0]);
  expect(await heard()).toBe("ca");
  webhooks.hold();
  say("d");
  webhooks.dropHeld();
  say("e");
  expect(await heard()).toBe("e");

  sandbox.clearLogs();
  const faults = [{ delayMs: 5 }, { drop: true }, { repeat: 1 }, { overtake: 2 }];
  webhooks.faults(() => faults.shift());
  say("fghi");
  expect(await heard()).toBe("ihhf");
  expect(new Set(webhooks.deliveries.map(({ id }) => id)).size).toBe(3);
});

test("targets take turns, and a failed delivery is not tried again", async () => {
  const { sandbox, repo, lead } = await setup();
  const targets = [await listen(sandbox), await listen(sandbox, 500)];
  sandbox.webhooks.deliverTo(targets.map(({ url }) => url));
  for (const title of "abc") lead.openIssue(repo, { title });
  await sandbox.webhooks.idle();
  sandbox.webhooks.deliverTo(undefined);
  lead.openIssue(repo, { title: "unheard" });
  await sandbox.webhooks.idle();
  expect(sandbox.webhooks.deliveries.map(({ status }) => status)).toEqual([200, 500, 200]);
});
