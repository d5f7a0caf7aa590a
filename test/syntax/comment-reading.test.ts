import { describe, expect, test } from "vitest";
import { readComment } from "../../src/syntax/comment.ts";
import { mayHoldRequest } from "../../src/syntax/prefilter.ts";
import { taskReferences } from "../../src/syntax/task-references.ts";
import { dispatch, dispatchText, fenced, roster } from "./samples.ts";

const nothing = { requests: [], problems: [] };
const read = (text) => readComment(text, roster);
const asks = (...requests) => ({ requests, problems: [] });
const refuses = (...problems) => ({ requests: [], problems });

describe("words inside HTML", () => {
  test.each([
    "<think>\n\n%\n\n</think>\n还不行",
    "<THINKING>\n%\n</Thinking >",
    "<think>\n\n%",
    "<think>\nend with `</think>`\n\n%\n</think>",
    "<details open>\n<summary>notes</summary>\n\n%\n\n</details>",
    "<details><details>a</details>\n\n%\n\n</details>",
    "see <details>\n\n%\n\n</details>",
    "a ` b\n<details>\nc `\n\n%\n\n</details>",
    "~~a <details> b~~\n\n%\n\n</details>",
    "<details/>\n\n%",
    '<details title="a<b">\n\n%',
    "<details>\n\n```\n%\n```\n\n</details>",
    "<blockquote><!--\n-->%\n</blockquote>",
    "<think><q>\n</think>%\n</q>",
    "<b><x></b>\n%\n</x>",
    "<tool_call id='1'>\n\n%\n\n</tool_call>",
    "<my:note-1>\n%\n</my:note-1>",
    "<备注>\n\n%\n\n</备注>",
    "<div hidden><div>a</div>\n\n%\n\n</div>",
    '<p style="display: none">\n%\n</p>',
    "<s>\n%\n</s>",
    '<a title="\n%\n">link</a>',
    "![a\n%\n](a.png)",
    '[a](b "\n%\n")',
    "<![CDATA[\n\n%\n\n]]>",
    "<?note\n%\n?>",
    "<details>%</details>",
    "a <q>b<br>%</q>",
  ])("ask for nothing in %j", async (shape) => {
    for (const words of ["/sign", "/ack", "/reject 太短", "结论：/reject 太短"]) {
      expect(await read(shape.replace("%", words))).toEqual(nothing);
    }
    expect(taskReferences(shape.replace("%", "任务: #1"))).toEqual([]);
  });

  test("a folded dispatch is none", async () => {
    expect(await read(`<details>\n\n${dispatchText()}\n\n</details>`)).toEqual(nothing);
  });

  test.each([
    "<think>\n/cancel\n</think>\n\n%",
    "<think>a</think>%",
    "/cancel\n</think>\n%",
    "/cancel\nor not</think>%",
    "<details>\n\n/cancel\n\n</details>\n\n%",
    "%\n\n<details>\n\nnever closed",
    "<铸渊> 看过了\n%",
    "Ask <agent> for a List<T>, a Map<K, V> or a Promise<Details>.\n\n%",
    "<describe your change>\n\n%",
    "<https://example.com>\n<a@example.com>\n%",
    "<b>good</b><br>\n<img src=a.png>\n\n%",
    "<div>\n\n%\n\n</div>",
    "Drop the `<think>` tag.\n\n%\n\nAnd `</think>`.",
    "if a <b then\n%\nelse c > d",
    "%\n</s>",
  ])("count beside it in %j", async (shape) => {
    expect(await read(shape.replace("%", "/sign"))).toEqual(asks({ kind: "sign" }));
    expect(taskReferences(shape.replace("%", "任务: #1"))).toEqual([{ number: 1, form: "task" }]);
  });

  test.each([
    "<agent>\n\n%",
    "<notes>first\n%",
    "<analysis> hmm\n\n%",
    "<plan> hmm\n\n%",
    "%\n\n删掉了 </think> 残留",
    "%\nor not</think>",
    "drop the <think> tag\n\n%",
    'see <note kind="a">\n\n%',
    "%\n</answer>",
    "<x>never type</x> %",
  ])("get a hint where the tags leave doubt, as in %j", async (shape) => {
    const hint = { code: "misplaced-command", kind: "sign", detail: "/sign" };
    expect(await read(shape.replace("%", "/sign"))).toEqual(refuses(hint));
    expect(await read(shape.replace("%", "/reject 太短 as 铸渊"))).toMatchObject(
      refuses({ kind: "reject", as: "铸渊" }),
    );
    expect(taskReferences(shape.replace("%", "任务: #1"))).toEqual([]);
  });

  test("a closing tag of reasoning on its own line hides all above it but a rejection", async () => {
    const shape = "hmm\n%\n</think>\n还不行";
    for (const words of ["/sign", "/ack"]) expect(await read(shape.replace("%", words))).toEqual(nothing);
    expect(taskReferences(shape.replace("%", "任务: #1"))).toEqual([]);
    for (const words of ["/reject 残留了", "结论：/reject 太短", "`/reject 太短`", fenced("/reject 太短")]) {
      expect(await read(shape.replace("%", words))).toMatchObject(refuses({ kind: "reject" }));
    }
  });

  test.each(["Should I /reject it? No.\n</think>\n", "Fine.</think>\n"])("reasoning ends at %j", async (above) => {
    expect(await read(above + fenced("/ack"))).toEqual(asks({ kind: "ack" }));
  });

  test("an agent's id in a tag is a speaker", async () => {
    const isAgent = (word) => word === "writer";
    expect(await readComment("<writer> done\n\n/sign", { isAgent })).toEqual(asks({ kind: "sign" }));
  });

  test.each([
    [{ 期望: "不要有 </think> 残留" }, { expect: "不要有 </think> 残留" }],
    [{ 期望: "不要有</think>" }, { expect: "不要有</think>" }],
    [{ 期望: "不含 <think> 标签" }, { expect: "不含 <think> 标签" }],
    [{ 任务: "写 <script> 标签" }, { task: "写 <script> 标签" }],
    [{ 任务: "写页面\n要有 <style> 和 <script>" }, { task: "写页面\n要有 <style> 和 <script>" }],
  ])("an unpaired tag is a word of the value in %j", async (fields, values) => {
    expect(await read(dispatchText(fields))).toEqual(asks({ ...dispatch, ...values }));
  });

  test("a tag in a dispatch still leaves doubt about a command below it", async () => {
    expect(await read(`${dispatchText({ 任务: "写 <details> 标签" })}\n\n/sign`)).toMatchObject({
      requests: [{ kind: "dispatch" }],
      problems: [{ code: "misplaced-command", kind: "sign" }],
    });
  });

  test.each([
    `${dispatchText()}</think>\n先不派`,
    `${dispatchText()}\n\n不要有 </think> 残留`,
    dispatchText({ 任务: "以 <script> 开头", 期望: "以 </script> 结尾" }),
  ])("a dispatch that tags may hide gets a hint (%#)", async (text) => {
    expect(await read(text)).toEqual(refuses({ code: "misplaced-command", kind: "dispatch" }));
  });

  test("a dispatch after a stray tag gets a hint", async () => {
    expect(await read(`<plan>\n${dispatchText()}`)).toEqual(refuses({ code: "misplaced-command", kind: "dispatch" }));
  });

  test("a reason keeps its tags, but not the writer's reasoning", async () => {
    const { requests } = await read("/reject <title>a</title> is wrong<think>or is it</think>");
    expect(requests).toEqual([{ kind: "reject", reason: "<title>a</title> is wrong" }]);
  });

  test("a rejection may complain of a stray tag", async () => {
    expect(await read("/reject 混入了 </think> 标签")).toEqual(
      asks({ kind: "reject", reason: "混入了 </think> 标签" }),
    );
    expect(await read("/reject 问题：\n- 末尾多了 </think>")).toMatchObject(refuses({ kind: "reject" }));
  });

  test.each(["<铸渊>", "<铸渊> ", "<铸渊>\n"])("a summary may follow the speaker %j", async (speaker) => {
    const { requests } = await read(`${speaker}【协作汇总】\n一致的观点：甲\n分歧点：乙\n我的综合判断：丙`);
    expect(requests).toMatchObject([{ kind: "summary", judgement: "丙" }]);
  });
});

describe("code that is all that a comment shows", () => {
  test.each([
    ["`/ack`", { kind: "ack" }],
    [" `` /sign D ``\r\n", { kind: "sign", stage: "D-sign" }],
    ["```/lock```", { kind: "lock" }],
    [`${fenced("/ack")}\n<!-- sent by a tool -->`, { kind: "ack" }],
    [`<!-- id -->\n${fenced("/ack")}`, { kind: "ack" }],
    [`<think>\nhm\n</think>\n${fenced("/ack")}`, { kind: "ack" }],
    ["`/ack` <!-- id -->\n\n<details>\n\nlog\n\n</details>", { kind: "ack" }],
    [`${fenced(dispatchText())}\n\n<!-- id -->`, dispatch],
  ])("is read as its text: %j", async (text, request) => {
    expect(await read(text)).toEqual(asks(request));
  });

  test.each([
    `<blockquote>how?</blockquote>\n\n${fenced("/sign")}`,
    `${fenced("/sign")}\n${fenced("/lock")}`,
    "`/sign` or `/lock`",
    "> `/sign`",
    fenced("<think>\n/sign\n</think>"),
  ])("is not %j", async (text) => {
    expect(await read(text)).toEqual(nothing);
  });
});

describe("a near miss", () => {
  test.each([
    "**结论：** %",
    "**Verdict:** %",
    "**结论：%**",
    "结论：`%`",
    "【审核意见】%",
    "| 结论 | % |",
    "不通过。%",
    "❌ %",
    "👍🏽 %",
    ":x: %",
    "看完了\n\n`%`",
    "看完了\n\n## %",
    "看完了\n- %",
    "“%”",
    '"%"',
    "_%_",
    "<b>%</b>",
    "<code>%</code>",
    "<铸渊> %",
    "@paidan `%`",
    "看完了\\n\\n%",
    "看完了<br>%",
    "C:/Program Files/Git%",
    "D:/msys64%",
    "/%",
    `结论：\n${fenced("%")}`,
    "```%\n```",
  ])("is noticed in %j", async (shape) => {
    expect(await read(shape.replace("%", "/ack"))).toEqual(asks({ kind: "ack", nearMiss: true }));
    expect(await read(shape.replace("%", "/sign D"))).toEqual(
      refuses({ code: "near-miss", kind: "sign", detail: "/sign D" }),
    );
    expect(await read(shape.replace("%", "/reject 太短 as 铸渊"))).toEqual(
      refuses({ code: "near-miss", kind: "reject", detail: "/reject 太短 as 铸渊", as: "铸渊" }),
    );
  });

  test.each([
    ["/sign\\n写完了", { kind: "sign", detail: "/sign" }],
    ["/cancel\\n不要了", { kind: "cancel", detail: "/cancel" }],
    ["✅ /sign 写得好", { kind: "sign", detail: "/sign" }],
    ["`/reject` 太短", { kind: "reject", detail: "/reject 太短" }],
    ["结论：/reject", { kind: "reject" }],
    ["结论：/reject 的确太短", { kind: "reject", detail: "/reject 的确太短" }],
    ["❌ /reject does not follow the outline", { kind: "reject", detail: "/reject does not follow the outline" }],
    ["结论：/reject 两处：\n- 太短\n- 偏题", { kind: "reject", detail: "/reject 两处：\n- 太短\n- 偏题" }],
    [`❌ /reject ${"长".repeat(500)}`, { kind: "reject", detail: `/reject ${"长".repeat(500)}` }],
    [`审完了。\n${fenced("/reject 太短")}`, { kind: "reject", detail: "/reject 太短" }],
    ["    /reject 太短", { kind: "reject", detail: "/reject 太短" }],
    ["问题：\n- 太短\n- /reject 重写", { kind: "reject", detail: "/reject 重写" }],
    [dispatchText().replaceAll("\n", "\\n"), { kind: "dispatch", detail: dispatchText() }],
  ])("is given its clean form (%#)", async (text, problem) => {
    expect(await read(text)).toEqual(refuses({ code: "near-miss", ...problem }));
  });

  test.each([
    "结论：`/reject` 和大纲不符",
    "结论：`/reject` 会误导读者",
    "Verdict: `/reject` does not follow the outline",
    "`/reject` doesn't match the outline",
    "回复：/reject 太短",
    "结论：/reject 理由\n太短了",
    "不符合格式：/reject 缺标题",
    "My reply: /reject too short",
    "Sorry, I don't agree: /reject too short",
    "如果只看字数没问题，但是：/reject 结尾不对",
    "I read the whole chapter twice and it drags. /reject cut it by half",
    "审核不通过 /reject 太短",
    "/reject-too short",
    "/reject.Too short",
    `审核完毕。\n${fenced("/reject 太短\n结尾也不对")}`,
    `Here is my response:\n${fenced("/reject too short")}\nIf it is fixed, I will sign.`,
    "第一章：`/sign`\n第二章：`/reject` 太短",
    "- `/sign` 第一章\n- `/reject 第二章跑题`",
    "- `/sign` 第一章\n- `/reject` 第二章不行",
    "初稿：`/sign`\n结论：`/reject`",
  ])("of a rejection is noticed in %j", async (text) => {
    const { requests, problems } = await read(text);
    expect(requests).toEqual([]);
    expect(problems.at(-1)).toMatchObject({ code: "near-miss", kind: "reject" });
  });

  test("is none where the command starts the line and may go on", async () => {
    expect(await read("/ack\\n开始写")).toEqual(asks({ kind: "ack" }));
    expect(await read("/ack as writer-01\\n开始写")).toEqual(asks({ kind: "ack", as: "writer-01" }));
    expect(await read("/reject\\n太短")).toEqual(asks({ kind: "reject", reason: "太短" }));
  });

  test("leaves the clean commands beside it, however often it is repeated", async () => {
    expect(await read(`${"✅ /lock\n".repeat(30)}/sign\n✅ /sign`)).toEqual({
      requests: [{ kind: "sign" }],
      problems: [{ code: "near-miss", kind: "lock", detail: "/lock" }],
    });
  });

  test.each([
    "I would /reject this if it were shorter",
    "If it is short, /reject it",
    "`/reject` needs a reason",
    "`/reject 太短` 会打回上一道工序",
    "Usage: /reject <reason>",
    "例如：/reject 太短",
    "通过：`/sign`\n不通过：`/reject 理由`",
    "Pass: `/sign`\n\nFail: `/reject`",
    "Commands\n- `/sign` to sign\n- `/reject` to send back",
    "| `/sign` | 签字 |\n| `/reject` | 打回 |",
    "Looks good, /reject not needed",
    "通过，`/reject` 不需要了",
    "Done. `/reject` was addressed",
    "如果不通过 /reject 太短",
    "请回复：`/reject 太短`",
    "/reject-list is a new route",
    "他说：/reject 太短",
    "请回复：/ack",
    "- [ ] /reject 太短\n\nto do",
    "Options:\n- /sign\n- /reject too short",
    "~~/reject 太短~~",
    `${fenced("/reject 太短")}\nwould send it back`,
    `</think>\n${fenced("a\n\n/sign")}\nsee above`,
    "run `echo a\\n/reject b` first",
    "GET: /status returns 200",
    "src/reject is new\nhttps://example.com/reject\n./reject now",
    `Like this:\n${fenced("/reject 太短")}`,
  ])("is not the mention %j", async (text) => {
    expect(await read(text)).toEqual(nothing);
  });
});

describe("flags", () => {
  test.each([
    "--to A 结尾不对",
    "--to=A 结尾不对",
    "to A: 结尾不对",
    "to a：结尾不对",
    "to A 结尾不对",
    "to=A 结尾不对",
    "—to A 结尾不对",
    "－－to　A　结尾不对",
    "--stage a-draft 结尾不对",
    "结尾不对 --to A",
    '--to "A" --reason "结尾不对"',
    "--reason=结尾不对 --to=A",
    "--to A\n\n结尾不对",
  ])("/reject %j goes back to A", async (words) => {
    expect(await read(`/reject ${words}`)).toEqual(asks({ kind: "reject", to: "A-draft", reason: "结尾不对" }));
  });

  test.each([
    ["/sign --stage D --commit=abc1234 --as 铸渊", { kind: "sign", stage: "D-sign", commit: "abc1234", as: "铸渊" }],
    ["/lock c", { kind: "lock", stage: "C-audit" }],
    ["/lock --stage C as 铸渊", { kind: "lock", stage: "C-audit", as: "铸渊" }],
    ["/withdraw as 铸渊。", { kind: "withdraw", as: "铸渊" }],
    ["/ack --as writer-01", { kind: "ack", as: "writer-01" }],
    ["/ack —starting now", { kind: "ack" }],
    ["/unlock --path a.md --reason maybe a typo", { kind: "unlock", path: "a.md", reason: "maybe a typo" }],
    ["/cancel --task 3 --as maintainer", { kind: "cancel", task: 3, as: "maintainer" }],
    ["/fail other --reason 断网", { kind: "fail", failure: "other", reason: "断网" }],
    ["/reject --as 铸渊 太短", { kind: "reject", reason: "太短", as: "铸渊" }],
    ["/reject to a reader it is dull", { kind: "reject", reason: "to a reader it is dull" }],
    ["/reject the --to option is broken", { kind: "reject", reason: "the --to option is broken" }],
    ["/reject @reason=it lacks --force", { kind: "reject", reason: "it lacks --force" }],
    ["/lesson never pass --force", { kind: "lesson", text: "never pass --force" }],
    [
      "/bifrost bifrostA --target ls1 why?",
      { kind: "bifrost", session: "bifrostA", targets: ["ls1"], message: "why?" },
    ],
  ])("%j is read", async (text, request) => {
    expect(await read(text)).toEqual(asks(request));
  });

  test.each([
    ["/reject --back A 太短", "--back"],
    ["/reject -t A 太短", "-t"],
    ["/reject to=A --hard 太短", "--hard"],
    ["/reject 太短 --too A", "--too"],
    ["/ack --quiet", "--quiet"],
    ["/sign D --force", "--force"],
    ["/lock --to B", "--to"],
    ["/withdraw --all", "--all"],
    ["/unlock B --force typo", "--force"],
    ["/cancel duplicate --dry-run", "--dry-run"],
    ["/fail other --retry 断网", "--retry"],
    ["/lesson --tag a b", "--tag"],
    ["/status --json", "--json"],
    ["/bifrost bifrostA --urgent why?", "--urgent"],
  ])("%j is refused for its flag", async (text, detail) => {
    expect(await read(text)).toEqual(refuses({ code: "unknown-flag", kind: /\w+/.exec(text)[0], detail }));
  });
});

test.each([
  ["/reject as 铸渊", "missing-reason"],
  ["/reject --to Z 太短 as 铸渊", "unknown-stage"],
  ["/reject --to A --to B 太短 as 铸渊", "bad-arguments"],
  ["/reject --hard 太短 --as 铸渊", "unknown-flag"],
  ["/reject ???? as 铸渊", "garbled-text"],
  ["> ok?\n/reject as 铸渊", "missing-reason"],
  ["> ok?\n/reject 1 > 2 as 铸渊", "misplaced-command"],
  [`/reject ${"长".repeat(10_001)} as 铸渊`, "too-long"],
  [`${"/ack\n".repeat(30)}/reject 太短 as 铸渊`, "too-long"],
  [`${"a\n".repeat(10_001)}/reject 太短 as 铸渊`, "too-complex"],
])("a rejection that can't be obeyed says whose it is (%#)", async (text, code) => {
  expect(await read(text)).toMatchObject(refuses({ code, kind: "reject", as: "铸渊" }));
});

describe("Chinese that was damaged on the way", () => {
  const misread = (text, encoding) => new TextDecoder(encoding).decode(Buffer.from(text));
  const lost = (text) => text.replace(/[^ -~\n]/g, "?");
  const wide = dispatchText().replaceAll(": ", "：");
  const english =
    "dispatch: writer-01\ntask: 写第二章\ninput: -\noutput: a.md\nexpect: -\nsigner: checker-01\nlock: true";
  const savedAsGbk = Buffer.from("c5c9b5a53a207772697465722d3031", "hex");

  test.each([
    "??: writer-01",
    lost(dispatchText()),
    lost(dispatchText({ 派单: "铸渊", 签字人: "铸渊", 锁: "是" })),
    lost(wide),
    lost(english),
    fenced(lost(dispatchText())),
    misread(dispatchText(), "gbk"),
    misread(wide, "gbk"),
    misread(dispatchText(), "latin1"),
    misread(wide, "latin1"),
    misread(english, "latin1"),
    savedAsGbk.toString(),
    savedAsGbk.toString("latin1"),
    dispatchText().replace("签字人", "签\ufffd人"),
  ])("is named as the cause in %j", async (text) => {
    expect(mayHoldRequest(text)).toBe(true);
    expect(await read(text)).toMatchObject(refuses({ code: "garbled-text", kind: "dispatch" }));
  });

  test("is named as the cause in a speaker", async () => {
    expect(await read("/sign as ??")).toMatchObject(refuses({ code: "garbled-text", kind: "sign" }));
  });

  test.each([
    "Really??: no",
    "???\nwhat??",
    "??: what does this mean",
    "?: is an operator",
    "> ??: writer-01",
    "État: prêt",
  ])("is not seen in %j", async (text) => {
    expect(await read(text)).toEqual(nothing);
  });
});
