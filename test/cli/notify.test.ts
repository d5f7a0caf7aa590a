import { expect, test, vi } from "vitest";
import { fileOf, kinds, startReceiver } from "../notify/receivers.ts";
import { dispatchText, roster } from "../support/team.ts";
import { freshSandbox, paidan, scratch, startPaidan } from "./run.ts";

test("notify --test tries each receiver, and names the one that refuses", async () => {
  const receivers = await Promise.all([...kinds, "dingtalk"].map((kind) => startReceiver(kind)));
  receivers.at(-1).entry.secret = "mistyped";
  const PAIDAN_NOTIFY = fileOf(receivers.map(({ entry }) => entry));
  const { code, stdout } = await paidan(["notify", "--test"], { PAIDAN_NOTIFY });
  expect([code, stdout.match(/^\S+ +\w+/gm)]).toEqual([1, [...kinds.map((kind) => `ok    ${kind}`), "FAIL  dingtalk"]]);
  expect(stdout).toContain("sign not match");
  expect(receivers.map(({ texts }) => texts.length)).toEqual([1, 1, 1, 1, 1, 0]);
});

test("a real server notifies by itself, and the operator's commands agree with it", async () => {
  const [sandbox, sound, broken] = await Promise.all([freshSandbox(), startReceiver("feishu"), startReceiver("slack")]);
  broken.answer = () => ({ status: 404, body: "no_service" });
  const hub = sandbox.createRepo("acme/collab", { files: { ".github/paidan.yml": roster } });
  const env = {
    PAIDAN_DATA: scratch(),
    PAIDAN_NOTIFY: fileOf([sound, broken].map(({ entry }) => ({ ...entry, digest: "off" }))),
  };
  startPaidan(["serve", "--poll"], { ...env, ...sandbox.env, PORT: "0", PAIDAN_SWEEP: "300ms", PAIDAN_PACING: "off" });
  sandbox.user("lead-account").openIssue(hub, { title: "Preface", body: dispatchText({ agent: "lead" }) });
  await vi.waitUntil(() => sound.texts.length > 0 && broken.posts.length > 0, 50_000);
  const [inbox, state] = await Promise.all([paidan(["inbox"], env), paidan(["notify"], env)]);
  expect(inbox.stdout).toContain("1 thing needs you\n\n- To do: #1 Preface");
  const [listed, next] = inbox.stdout.split("To decide on the board: ");
  expect([sound.texts[0].startsWith(listed), next]).toEqual([true, "paidan board --repo acme/collab --as lead\n"]);
  expect(state).toMatchObject({ code: 1, stdout: expect.stringMatching(/^ok +feishu.*FAIL +slack.*no_service/s) });
});
