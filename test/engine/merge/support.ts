import { roster, startTeam } from "../../support/team.ts";

export const manualRoster = `${roster}flows:\n  short:\n    A: { owner: writer, signer: checker-1 }\n`;
export const autoRoster = `${manualRoster}merge: auto\n`;
const shortPlan = "派单: auto\n任务: 写第一章\n输出: chapters/01.md\n流程: short";

export function addRules(team, ...rules) {
  const conditions = { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } };
  const ruleset = { id: 9000, name: "More", target: "branch", enforcement: "active", conditions, rules };
  const app = { actor_id: team.sandbox.app.appId, actor_type: "Integration", bypass_mode: "always" };
  team.hub.rulesets.push({ ...ruleset, bypass_actors: [app] });
}

/** A task that is done, and whose merge the bot has yet to try. */
export async function doneTask({ config = autoRoster, plan = shortPlan, ...options } = {}) {
  const team = await startTeam({ config, ...options });
  const work = await team.begin({ plan });
  await team.reach(work, "done");
  return {
    team,
    ...work,
    merges: () => team.sandbox.calls.filter(({ operation }) => operation === "pulls/merge"),
    calls: () => team.replies(work.issue).filter((body) => body.includes("has not merged")),
    obstacles: async () => (await team.task(work.issue)).mergeObstacles,
    /** Lets time go by in steps, so that each try can set the next. */
    async wait(steps = 1, stepMs = 2000) {
      for (let step = 0; step < steps; step++) await team.pass(stepMs);
    },
  };
}
