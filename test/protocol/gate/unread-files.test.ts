import { describe, expect, onTestFinished, test, vi } from "vitest";
import { dispatchText, roster, startTeam } from "../../support/team.ts";

const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
// 草稿 in GBK.
const gbk = Buffer.from([0xb2, 0xdd, 0xb8, 0xe5]);
const picture = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0, 0xff]);
const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"ab".repeat(32)}\nsize 90000\n`;
const forbidding = `forbid: [草稿]\n${roster}`;
const path = ".github/paidan.yml";

async function handIn(content, { config = forbidding, expect: expected, prepare, troubled } = {}) {
  const team = await startTeam({ config, troubled });
  const { issue, pull } = await team.begin({ plan: dispatchText({ output: "out/", expect: expected }), content });
  prepare?.(team);
  await team.writer.comment(issue, "/sign");
  const mark = async () => (await team.task(issue)).stages["A-draft"].attempt.handIn;
  return { team, issue, pull, mark, reply: team.lastReply(issue) };
}

describe("an output", () => {
  test.each([
    ["in UTF-16", { "out/a.md": utf16("这是草稿") }],
    ["in big-endian UTF-16", { "out/a.txt": utf16("这是草稿").swap16() }],
    ["that is text under a picture's name", { "out/a.png": "这是草稿" }],
  ])("%s is refused for a forbidden word", async (_, content) => {
    const { reply, mark } = await handIn(content);
    expect(reply).toMatch(/expectation-unmet/);
    expect(reply).toContain("草稿");
    expect(await mark()).toBeUndefined();
  });

  test.each([
    ["a Git LFS pointer", pointer, /LFS/],
    ["in another encoding", gbk, /UTF-8/],
    ["in UTF-16 with no mark", Buffer.from("plain words", "utf16le"), /UTF-8/],
    ["a link", { content: "../README.md", mode: "120000" }, /link/],
    ["a submodule", { content: "a".repeat(40), mode: "160000" }, /submodule/],
  ])("that is named as text but is %s is refused, with the file and the cause", async (_, file, cause) => {
    const { team, reply, mark } = await handIn({ "out/a.MD": file }, { config: roster, expect: "不超过 500 字" });
    for (const part of [/unreadable-output/, /out\/a\.MD/, cause]) expect(reply).toMatch(part);
    expect(await mark()).toBeUndefined();
    expect((await team.events()).filter(({ type }) => type === "FailureRecorded")).toEqual([]);
  });

  test("that is no text is listed as unchecked", async () => {
    const { mark } = await handIn({ "out/a.md": "定稿", "out/b.png": picture, "out/c.psd": pointer });
    expect((await mark()).unchecked).toEqual(["out/b.png", "out/c.psd"]);
  });

  test("that nothing asks about need not be readable, and is given no count", async () => {
    const team = await startTeam();
    const task = await team.begin({ content: { "chapters/01.md": gbk } });
    await team.reach(task, "done");
    expect([team.gate(task.pull), (await team.task(task.issue)).characters]).toEqual(["success", undefined]);
  });

  test("that GitHub cuts short is not taken for whole", async () => {
    const text = "开头是好的。结尾是草稿";
    const prepare = (team) => {
      const { fetch } = globalThis;
      const cutting = vi.spyOn(globalThis, "fetch").mockImplementation(async (url, init) => {
        const response = await fetch(url, init);
        if (!`${url}`.startsWith(team.env.GITHUB_API_URL) || !`${url}`.includes("/git/blobs/")) return response;
        return Response.json({ ...(await response.json()), content: Buffer.from("开头是好的。").toString("base64") });
      });
      onTestFinished(() => cutting.mockRestore());
    };
    const { team, issue, mark } = await handIn({ "out/a.md": text }, { prepare });
    expect(await mark()).toBeUndefined();
    vi.restoreAllMocks();
    await team.pass(1000);
    expect(team.lastReply(issue)).toMatch(/expectation-unmet/);
  });
});

describe("the roster", () => {
  const faultOf = async (team) => (await team.store.state(team.hub.id).get("workspace", "")).fault?.cause;

  test("is read in UTF-16, and is broken in an encoding that can't be read", async () => {
    const team = await startTeam({ config: utf16(roster), required: false });
    const { pull } = await team.begin();
    expect(team.gate(pull)).toBe("in_progress");
    await team.owner.push(team.hub, "main", { [path]: Buffer.concat([Buffer.from(`${roster}# `), gbk]) });
    expect(await faultOf(team)).toMatch(/encoding/);
    expect(team.reasons(pull)).toEqual(["roster-broken"]);
  });

  test("is broken as a link, in a pull request and on the default branch", async () => {
    const team = await startTeam({ required: false });
    const linked = { [path]: { content: "../team.yml", mode: "120000" }, "team.yml": `${roster}forbid: [x]\n` };
    await team.lead.push(team.hub, "link", linked);
    const pull = await team.lead.openPull(team.hub, { head: "link", title: "Link" });
    expect(team.verdict(pull).reasons).toMatchObject([{ fault: { cause: expect.stringMatching(/link/) } }]);
    await team.owner.push(team.hub, "main", linked);
    expect(await faultOf(team)).toMatch(/link/);
  });
});
