import { createToken } from "../../dist/cli/tokens.js";
import { PaidanClient } from "../../dist/client/index.js";
import { atMost, median, noted } from "../support/figures.mjs";
import { until, withRig } from "../support/rig.mjs";
import { createHub } from "../support/task.mjs";

const tasks = 500;
const rounds = 5;

const roster = `agents:
  lead: { role: controller, github: lead-account }
  writer-1: { role: worker, capacity: 1 }
  writer-2: { role: worker, capacity: 2 }
  editor: { role: worker }
  auditor: { role: verifier }
  checker: { role: verifier }
flows:
  novel:
    A: { owner: [writer-1, writer-2], signer: checker }
    B: { owner: editor, signer: checker }
    C: { owner: auditor, signer: checker }
defaultFlow: novel
`;

const prose = "从渔市的清晨写起，用第三人称。".repeat(30);

/** For each shape of plan, the fields of task `n`. */
const shapes = {
  "that read one outline": (n) => (n === 0 ? "输出: outline.md" : `输入: outline.md\n输出: chapters/${n}.md`),
  "in one chain, on one file": (n) => `输入: book.md\n输出: book.md${n === 0 ? "" : `\n依赖: 第 ${n - 1} 章`}`,
};

function planOf(fields) {
  const section = (n) =>
    `## 第 ${n} 章\n${prose}\n\n派单: auto\n任务: 起草第 ${n} 章\n期望: 1500-2000 字\n${fields(n)}\n`;
  return `# 港口\n\n${Array.from({ length: tasks }, (_, n) => section(n)).join("\n")}`;
}

async function dryRunSeconds(client, text) {
  const start = performance.now();
  const receipt = await client.plan(text, { dryRun: true });
  if (receipt.tasks.length !== tasks) throw new Error(`The plan gave ${receipt.tasks.length} tasks, not ${tasks}.`);
  return (performance.now() - start) / 1000;
}

export function plan(options) {
  return withRig(options, async (rig) => {
    createHub(rig.sandbox, "acme/collab", roster);
    await rig.start({});
    const isKnown = async () => (await rig.count("documents", { kind: "workspace" })) > 0;
    await until("the server to read the roster", isKnown);
    const client = new PaidanClient({
      url: rig.server.url,
      token: await createToken(rig.store, "lead", "acme/collab"),
    });
    const rows = [];
    for (const [shape, fields] of Object.entries(shapes)) {
      const [times, before] = [[], await rig.server.usage()];
      for (let round = 0; round < rounds; round++) times.push(await dryRunSeconds(client, planOf(fields)));
      const cpuSeconds = ((await rig.server.usage()).cpuMs - before.cpuMs) / rounds / 1000;
      const name = `Dry run of ${tasks} tasks ${shape}`;
      rows.push(
        atMost(`${name}: slowest of ${rounds}, s`, Math.max(...times), 2),
        noted(`${name}: median, s`, median(times)),
        noted(`${name}: the server's processor time, s`, cpuSeconds),
      );
    }
    return rows;
  });
}
