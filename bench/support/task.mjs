// The task that every measure plays. It uses only the sandbox's verbs, so the tests can play it too.

/** A controller, a deputy, and groups of two workers and a verifier. */
export function rosterOf(groups, settings = "") {
  const entry = (id, role) => `  ${id}: { role: ${role}, github: ${id}-account }\n`;
  const group = (_, n) =>
    entry(`writer${n}`, "worker") + entry(`editor${n}`, "worker") + entry(`checker${n}`, "verifier");
  const members = Array.from({ length: groups }, group).join("");
  return `${settings}agents:\n${entry("lead", "controller")}${entry("deputy", "deputy")}${members}`;
}

export function createHub(sandbox, name, roster) {
  const hub = sandbox.createRepo(name, { files: { "README.md": "# Collab\n", ".github/paidan.yml": roster } });
  hub.requireCheck("paidan");
  return hub;
}

/** Seconds before an act: to answer a call or follow one's own act, to write, and to review. */
export const paces = {
  quick: { react: 5, work: 30, review: 20 },
  usual: { react: 10, work: 300, review: 90 },
  slow: { react: 240, work: 1200, review: 600 },
};

function dispatch(agent, output, expect, signer) {
  const fields = {
    派单: agent,
    任务: "写一章",
    输入: "无",
    输出: output,
    期望: expect,
    签字人: signer,
    锁: "@lock=true",
  };
  return Object.entries(fields)
    .map(([key, value]) => `${key}: ${value}`)
    .join("\n");
}

/**
 * A whole task with nothing optional left out: three dispatches in the issue's body; for A to C an `/ack`, a push
 * (none for the audit), a hand-in, an approving review and `@lock`; then D's approval and lock, and the merge.
 * A step with `called` is one that the agent takes only once the bot has called it.
 */
export function taskIn(sandbox, hub, name, group = 0) {
  const [writer, editor, checker] = ["writer", "editor", "checker"].map((role) => `${role}${group}`);
  const path = `chapters/${name}.md`;
  const branch = `task-${name}`;
  const chapter = (sentence) => ({ [path]: `# ${name}\n\n${`${sentence.repeat(10)}\n\n`.repeat(10)}` });
  const body = [
    dispatch(writer, path, "800-1200 字", checker),
    dispatch(editor, path, "800-1200 字", checker),
    dispatch(checker, "无", "无", "deputy"),
  ].join("\n\n");
  const task = { issue: undefined, pull: undefined };
  const step = (name, agent, pause, act, called = false) => {
    const login = `${agent}-account`;
    return { name, login, pause, called, act: () => act(sandbox.user(login)) };
  };
  const ack = (stage, agent) => step(`ack ${stage}`, agent, "react", (user) => user.comment(task.issue, "/ack"), true);
  const handIn = (stage, agent, pause) =>
    step(`hand-in ${stage}`, agent, pause, (user) => user.comment(task.pull, "/sign"));
  const accept = (stage, agent) => [
    step(`approve ${stage}`, agent, "review", (user) => user.approve(task.pull), true),
    step(`lock ${stage}`, agent, "react", (user) => user.label(task.pull, "@lock")),
  ];
  task.steps = [
    step("dispatch", "lead", "react", (user) => {
      task.issue = user.openIssue(hub, { title: `第 ${name} 章`, body });
    }),
    ack("A", writer),
    step("push A", writer, "work", (user) => {
      user.push(hub, branch, chapter("夜里下起了很大的雨。"));
      task.pull = user.openPull(hub, { head: branch, title: `第 ${name} 章`, body: `任务: #${task.issue.number}` });
    }),
    handIn("A", writer, "react"),
    ...accept("A", checker),
    ack("B", editor),
    step("push B", editor, "work", (user) => user.push(hub, branch, chapter("入夜后雨就落了下来。"))),
    handIn("B", editor, "react"),
    ...accept("B", checker),
    ack("C", checker),
    handIn("C", checker, "work"),
    ...accept("C", "deputy"),
    ...accept("D", "lead"),
    step("merge", "lead", "react", (user) => {
      if (!user.merge(task.pull).merged) throw new Error(`The gate did not pass task ${name}.`);
    }),
  ];
  return task;
}

export const isWrite = ({ writes }) => writes;
export const isForRecords = ({ path, operation }) => path.includes("/git/") || operation === "graphql/commit";
export const isCheckWrite = (call) => isWrite(call) && call.path.includes("/check-runs");
