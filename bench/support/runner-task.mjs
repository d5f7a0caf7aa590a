// The task that the runner's measures play. It is given its clients, so the tests can play it too.
import { paces } from "./task.mjs";

export const runnerAgents = ["lead", "deputy", "writer", "editor", "checker"];

/** Nobody but the controller has an account, the runner signs D too, and the bot merges. */
export const runnerRoster = `language: en
agents:
  lead: { role: controller, github: lead-account, notify: inbox }
  deputy: { role: deputy }
  writer: { role: worker }
  editor: { role: worker }
  checker: { role: verifier }
flows:
  novel:
    A: { owner: writer, signer: checker }
    B: { owner: editor, signer: checker }
    C: { owner: checker, signer: deputy }
defaultFlow: novel
merge: auto
stageLabels: false
`;

export function dispatchToRunner(sandbox, hub, name, expect = "800-1200 字") {
  const body = `派单: writer\n任务: 写一章\n输出: chapters/${name}.md\n期望: ${expect}`;
  return sandbox.user("lead-account").openIssue(hub, { title: `第 ${name} 章`, body });
}

const cast = [
  { stage: "A-draft", owner: "writer", signer: "checker", sentence: "夜里下起了很大的雨。" },
  { stage: "B-refine", owner: "editor", signer: "checker", sentence: "入夜后雨就落了下来。" },
  { stage: "C-audit", owner: "checker", signer: "deputy" },
  { stage: "D-sign", signer: "lead" },
];

/**
 * Makes the calls that `paidan work` makes for one task, on a clock that is not the real one, until the task's issue is
 * closed. It leaves out claims and heartbeats, which reach no further than the server. It yields whenever it has to wait.
 */
export async function* playAsRunner({ sandbox, clock }, hub, clients, name, pace = paces.usual) {
  async function* pause(seconds) {
    for (const due = clock.time + seconds * 1000; clock.time < due; ) yield;
  }
  async function* patiently(send) {
    for (;;) {
      try {
        return await send();
      } catch (error) {
        if (error.retryAfter === undefined) throw error;
        yield* pause(error.retryAfter / 1000);
      }
    }
  }
  const issue = dispatchToRunner(sandbox, hub, name);
  const task = issue.number;
  const act = (agent, kind, input) => patiently(() => clients[agent].act(kind, task, input));
  const report = (agent, kind, seconds) =>
    clients[agent].work.report({ task, kind, program: "bench", seconds, outcome: "finished" });
  let commit = hub.head();
  yield* pause(1);
  for (const { stage, owner, signer, sentence } of cast) {
    if (owner) {
      const { job } = (await clients[owner].inbox({ passive: true })).items.find((item) => item.task === task);
      yield* act(owner, "ack", {});
      yield* pause(pace.work);
      await report(owner, sentence ? "write" : "review", pace.work);
      if (sentence) {
        const content = Buffer.from(`${sentence.repeat(10)}\n\n`.repeat(10)).toString("base64");
        const input = { job: job.id, parent: commit, files: [{ path: `chapters/${name}.md`, content }] };
        ({ commit } = yield* patiently(() => clients[owner].work.deliver(task, input, `${task}:${stage}`)));
      }
      yield* act(owner, "sign", { stage, commit });
    }
    yield* pause(pace.review);
    await report(signer, "review", pace.review);
    yield* act(signer, "sign", { stage, commit });
    yield* act(signer, "lock", { stage });
    yield* pause(1);
  }
  while (issue.state === "open") yield;
  return issue;
}
