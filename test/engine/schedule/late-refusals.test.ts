import { expect, test } from "vitest";
import { dispatchText, roster, startTeam } from "../../support/team.ts";

const minute = 60_000;

test.for([
  {
    trouble: "comments alone are limited",
    status: 429,
    strikes: ({ operation }) => operation === "issues/create-comment",
  },
  { trouble: "GitHub fails", status: 502, strikes: ({ path }) => path.includes("/repos/") },
])("an owner whose refusal is late because $trouble has its whole time after it", async ({ status, strikes }) => {
  const team = await startTeam({ troubled: true });
  const { issue } = await team.begin({ plan: dispatchText({ expect: "至少 500 字" }) });
  const timeouts = async () => (await team.events()).filter(({ failure }) => failure?.kind === "timeout");
  const lift = team.sandbox.intercept((call) =>
    strikes(call) ? { status, headers: { "retry-after": "60" } } : undefined,
  );
  await team.writer.comment(issue, "/sign");
  for (let step = 0; step < 4; step++) await team.pass(10 * minute);
  lift();
  await team.pass(15 * minute);
  await team.pass(5000);
  expect(team.lastReply(issue)).toContain("expectation-unmet");
  await team.pass(29 * minute);
  expect(await timeouts()).toEqual([]);
  await team.pass(2 * minute);
  expect(await timeouts()).toHaveLength(1);
});

test("a refusal that can never be posted does not put the deadline off for ever", async () => {
  const team = await startTeam({ config: `timeouts: { silence: 3h }\n${roster}`, troubled: true });
  const { issue } = await team.begin({ plan: dispatchText({ expect: "至少 500 字" }) });
  team.sandbox.intercept(({ requestBody }) =>
    requestBody?.body?.includes("expectation-unmet") ? { status: 500 } : undefined,
  );
  await team.writer.comment(issue, "/sign");
  for (let step = 0; step < 5; step++) await team.pass(120 * minute);
  expect((await team.events()).map(({ failure }) => failure?.cause.code)).toContain("silence");
});
