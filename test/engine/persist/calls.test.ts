import { expect, test } from "vitest";
import { dispatchText, roster, startTeam } from "../../support/team.ts";

async function calledWith(entry: string, options = {}) {
  const config = roster.replace("github: writer-account", entry);
  const team = await startTeam({ config, ...options });
  const open = () => team.lead.openIssue(team.hub, { title: "第一章", body: dispatchText() });
  return { team, open };
}

test("`mention` sets the words that a call starts with, and they can hide nothing", async () => {
  const { team, open } = await calledWith('github: writer-account, mention: "@claude go <!--"');
  expect(team.replies(await open())).toEqual([expect.stringMatching(/^@claude go &lt;!-- Task #1: writer must ack/)]);
});

test.each(["github: writer-account, notify: Inbox", "name: 写手"])(
  "with `%s` there is no comment, and the clock runs from when the item is in the inbox",
  async (entry) => {
    const { team, open } = await calledWith(entry);
    team.sandbox.webhooks.hold();
    const issue = await open();
    await team.pass(20_000);
    team.sandbox.webhooks.dropHeld();
    await team.sweep();
    await team.pass(290_000);
    expect(team.failures()).toEqual([]);
    await team.pass(11_000);
    expect(team.failures()).toEqual([expect.stringContaining("[writer] FAIL")]);
    expect(team.replies(issue)).toEqual([]);
  },
);

test("`notify: dispatch` sends an event, and after a lost answer sends it again under the same id", async () => {
  const { team, open } = await calledWith("github: writer-account, notify: dispatch", { troubled: true });
  const isEvent = ({ operation }) => operation === "repos/create-dispatch-event";
  team.sandbox.intercept((call) =>
    isEvent(call) && team.hub.dispatches.length === 0 ? { when: "after", status: 502 } : undefined,
  );
  const issue = await open();
  await team.pass(10_000);
  const payload = { version: 1, task: 1, stage: "A-draft", agent: "writer", action: "ack", pull: null };
  const [first, second] = team.hub.dispatches;
  expect(first).toMatchObject({ type: "paidan", payload: { ...payload, repository: "acme/collab" } });
  expect(first.payload.text).toContain("chapters/01.md");
  expect(second).toEqual(first);
  await team.pass(301_000);
  expect(team.hub.dispatches).toHaveLength(3);
  expect(team.hub.dispatches[2].payload.id).not.toBe(first.payload.id);
  expect(team.replies(issue)).toEqual([]);
});

test("`stageLabels: false` leaves only `task`, and takes off a label that is on", async () => {
  const { team, open } = await calledWith("github: writer-account", { required: false });
  const issue = await open();
  expect(issue.labels).toEqual(["task", "stage:A-draft"]);
  await team.lead.push(team.hub, "main", { ".github/paidan.yml": `stageLabels: false\n${roster}` });
  expect(issue.labels).toEqual(["task"]);
});

test.each(["github: writr-account", "github: writer-account, notify: inbox"])(
  "an agent that had `%s` is called again when the roster is mended, and gets its whole time",
  async (entry) => {
    const { team, open } = await calledWith(entry, { required: false });
    const issue = await open();
    await team.pass(280_000);
    for (const text of [roster, `${roster}stageLabels: false\n`])
      await team.lead.push(team.hub, "main", { ".github/paidan.yml": text });
    await team.pass(280_000);
    expect(team.replies(issue).filter((body) => body.startsWith("@writer-account"))).toHaveLength(1);
    expect(team.failures()).toEqual([]);
  },
);
