import { World } from "../world.ts";

export const flows = {
  novel: {
    A: { owner: ["writer", "spare"], signer: "checker" },
    B: { owner: "editor", signer: "checker", task: "润色" },
    C: { owner: "auditor", signer: "deputy" },
  },
  fix: { A: { owner: ["writer", "spare"], signer: "checker" } },
  solo: { A: { owner: "writer", signer: "checker" } },
};

export const worker = (id, more) => ({ [id]: { role: "worker", github: id, ...more } });

export function withFlows(roster = {}) {
  return World.create({ flows, defaultFlow: "fix", ...roster });
}

/** A three-line dispatch, and any further lines. */
export function order(agent, output, ...more) {
  return [`派单: ${agent}`, "任务: 写", `输出: ${output}`, ...more].join("\n");
}

/** The owner of task `on` acknowledges, opens a pull request and hands in. Answers the pull request. */
export async function handIn(world, on, files) {
  const { owner } = world.attempt(on);
  await world.must(owner, "/ack", { on });
  const pull = await world.open(owner, files, { task: on });
  await world.must(owner, "/sign", { on });
  return pull;
}
