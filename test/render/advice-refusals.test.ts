import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { problemCodes } from "../../src/protocol/model/problems.ts";
import { ObedientAgents, setups, teams } from "./advice-agents.ts";
import { scenarios, withoutCommand } from "./advice-scenarios.ts";

function codesIn(path) {
  const source = readFileSync(new URL(`../../src/${path}`, import.meta.url), "utf8");
  return [...source.matchAll(/code: "([a-z-]+)"/g)].map(([, code]) => code);
}

test("every code has a scenario, or a reason for having no command", () => {
  const codes = [...codesIn("protocol/model/refusals.ts"), ...codesIn("protocol/bifrost/outcomes.ts"), ...problemCodes];
  expect([...Object.keys(scenarios), ...Object.keys(withoutCommand)].sort()).toEqual([...new Set(codes)].sort());
});

/** `says` is sent in the team's way, `types` is a comment to the letter, and `sends` is a request that no text gives. */
function provoke(agents, { who, says, types, sends, on, edit, late, ago, wait = 0 }) {
  const at = ago === undefined ? undefined : agents.world.now - ago;
  const options = { on, edit, late, at };
  agents.world.now += wait;
  if (sends)
    return agents.hear(who, { requests: [{ ...sends, as: who }], problems: [] }, { ...options, viaApi: agents.tokens });
  return types ? agents.comment(who, types, options) : agents.says(who, says, options);
}

describe.each(teams)("with %s, in %s, the next command works after", (setup, language) => {
  const { login, tokens = false } = setups[setup];
  const cases = Object.entries(scenarios)
    .flatMap(([code, some]) => [some].flat().map((scenario, index) => [code, index + 1, scenario]))
    .filter(([, , { only }]) => !only || only({ tokens, shared: login("lead") === "team" }));

  test.each(cases)("%s (%i)", async (code, _, scenario) => {
    const { roster, given, mend, pick, who, by = who, fill, on, event, expects } = scenario;
    const agents = await ObedientAgents.create(setup, language, roster);
    await given(agents);
    const reply = await provoke(agents, scenario);
    expect(reply.code).toBe(code);
    expect(reply.text).toMatch(language === "zh" ? /\p{sc=Han}/u : /[a-z]+ [a-z]+/);
    await mend?.(agents, reply);
    expect(await agents.follows(by, pick?.(reply) ?? reply.commands[0], { fill, on })).toContain(event);
    if (expects) expect(agents.world.events.findLast(({ type }) => type === event)).toMatchObject(expects);
  });
});
