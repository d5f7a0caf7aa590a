import { describe, expect, test } from "vitest";
import { readPlan } from "../../src/syntax/plans/read-plan.ts";
import { redactKeepingLines } from "../../src/syntax/plans/secrets.ts";

const read = (text: string) => readPlan(text, { hasFlows: true });
const essence = ({ title, tasks, problems }) => ({
  title,
  problems,
  tasks: tasks.map(({ id, heading, body, digest, dispatches }) => [
    id,
    heading,
    body,
    digest,
    dispatches.map(({ request }) => request),
  ]),
});
const problemsIn = async (text: string) =>
  (await read(text)).problems.map((each) => [each.line, each.problem?.code ?? each.code]);

const clean = `# 港口

## 大纲

派单: auto
任务: 写三章的大纲
输出: outline.md

## 第一章

从渔市的清晨写起。

派单: auto
任务: 起草第一章
依赖: 大纲
输出: chapters/01.md
`;
const fields = /^(派单|任务|依赖|输出): (.*)$/gm;
const dispatches = /^派单[\s\S]*?^输出.*$/gm;

test("each heading with a dispatch is a task, and its prose is the body", async () => {
  const { title, tasks, problems } = await read(clean);
  expect([title, problems]).toEqual(["港口", []]);
  expect(tasks).toMatchObject([
    {
      heading: "大纲",
      line: 3,
      body: "",
      dispatches: [{ line: 5, request: { agent: "auto", outputs: ["outline.md"] } }],
    },
    {
      heading: "第一章",
      line: 9,
      body: "从渔市的清晨写起。",
      dispatches: [{ request: { after: ["大纲"] }, fieldLines: { 依赖: 15 } }],
    },
  ]);
});

describe("a plan as people save it gives the same tasks", () => {
  test.each(
    Object.entries({
      "a byte-order mark and CRLF": `\uFEFF${clean.replaceAll("\n", "\r\n")}`,
      "CR alone": clean.replaceAll("\n", "\r"),
      "front matter": `---\ntitle: 草稿\n# 注释\ntask: x\noutput: y\n---\n${clean}`,
      "the title in front matter": clean.replace("# 港口", '---\ntitle: "港口"\n---'),
      "a line above the title": `第二稿\n\n${clean}`,
      "bold keys": clean.replace(fields, "**$1**: $2"),
      "bullets with bold colons": clean.replace(fields, "- **$1：** `$2`"),
      "blank lines between all": clean.replaceAll("\n", "\n\n"),
      "no blank lines": clean.replace(/\n+/g, "\n"),
      "trailing spaces": clean.replaceAll("\n", "  \n"),
      "indented dispatches": clean.replace(fields, "    $1: $2"),
      "fenced dispatches": clean.replace(dispatches, "```yaml\n$&\n```"),
      "tilde fences": clean.replace(dispatches, "~~~\n$&\n~~~"),
      "a table of two columns": clean
        .replace(dispatches, "| 字段 | 值 |\n|---|---|\n$&")
        .replace(fields, "| $1 | $2 |"),
      "a table whose head is its first field": clean
        .replace(fields, "| $1 | $2 |")
        .replace(/^\| 派单.*$/gm, "$&\n|:--|:--|"),
      "a heading above each dispatch": clean.replace(dispatches, "### 派单\n$&"),
      "a heading for each field": clean.replace(fields, "### $1\n\n$2\n"),
      "underlined headings": clean.replace(/^## (.*)/gm, "$1\n---").replace(/^# (.*)/, "$1\n==="),
      "headings with no space": clean.replace(/^(#+) /gm, "$1"),
      "bold and closed headings": clean.replace(/^(#+) (.*)/gm, "$1 **$2** $1"),
      "rules between tasks": clean.replaceAll("\n## ", "\n---\n\n## "),
      "tasks under a part": clean.replaceAll("## ", "### ").replace("# 港口", "# 港口\n\n## 第一部"),
      "a task that is commented out": `${clean}\n<!--\n## 第二章\n派单: auto\n任务: x\n输出: y.md\n-->\n`,
      "a chat's wrapping": `<think>\n## 草稿\n派单: auto\n任务: x\n</think>\n这是计划：\n\n\`\`\`markdown\n${clean.replace(dispatches, "```\n$&\n```")}\`\`\`\n还需要别的吗？`,
    }),
  )("%s", async (_, text) => {
    expect(essence(await read(text))).toEqual(essence(await read(clean)));
  });
});

test("a table may have a row for each task", async () => {
  const { title, tasks } = await read(`# 港口
| # | 标题 | 派单 | 任务 | 依赖 | 输出 | 备注 |
|---|---|---|---|---|---|---|
| 1 | 大纲 | auto | 写大纲 | | outline.md | a \\| b |
| 2 | | **auto** | 起草第一章 | 大纲 | \`chapters/01.md\` | |
`);
  expect([title, ...tasks.map(({ heading, line, body }) => [heading, line, body])]).toEqual([
    "港口",
    ["大纲", 4, "备注: a \\| b"],
    ["起草第一章", 5, ""],
  ]);
  expect(tasks[1].dispatches[0].request).toMatchObject({ agent: "auto", after: ["大纲"], outputs: ["chapters/01.md"] });
});

test("a body keeps its code and its lesser headings, and a heading may be a field's name", async () => {
  const code = "```sh\n# not a heading\ntask: build\noutput: dist\n```";
  const { tasks, problems } = await read(
    `# Job\n## Output\n${code}\n\ndispatch: auto\ntask: x\noutput: a\n### Notes\nBe brief.\n## Task: tidy up\ndispatch: auto\ntask: y\noutput: b\n## Afterword\nNo task.`,
  );
  expect(problems).toEqual([]);
  expect(tasks.map(({ heading, body }) => [heading, body])).toEqual([
    ["Output", `${code}\n\n### Notes\nBe brief.`],
    ["Task: tidy up", ""],
  ]);
});

test("several dispatches under a heading are one task's stages, and with no heading they are told apart", async () => {
  const full = (agent, task, output) =>
    `派单: ${agent}\n任务: ${task}\n输入: 无\n输出: ${output}\n期望: 无\n签字人: c\n锁: @lock=true\n\n`;
  const stages = full("a", "写", "x.md") + full("b", "改", "x.md") + full("c", "审", "无");
  const shape = async (text) => (await read(text)).tasks.map(({ heading, dispatches }) => [heading, dispatches.length]);
  expect(await shape(`# 书\n## 一\n${stages}`)).toEqual([["一", 3]]);
  expect(await shape(`# 书\n${stages}${full("a", "再写", "y.md")}`)).toEqual([
    ["写", 3],
    ["再写", 1],
  ]);
});

test("no task is dropped in silence", async () => {
  const text = `# 书
## 一
任务: 忘了派单
输出: a.md
## 二
派单: auto
## 三
> 派单: auto
> 任务: x
> 输出: c.md
## 四
派单: auto
任务: x
输出: d.md
锁: @lock=false
<!-- 没有结束
## 五
派单: auto
`;
  expect((await problemsIn(text)).sort(([a], [b]) => a - b)).toEqual([
    [3, "missing-field"],
    [6, "missing-field"],
    [8, "hidden-dispatch"],
    [12, "lock-required"],
    [16, "hidden-dispatch"],
  ]);
  expect(await problemsIn("# 只有标题\n")).toEqual([[1, "no-tasks"]]);
});

test("a plan past a limit is refused", async () => {
  const many = (count) =>
    Array.from({ length: count }, (_, n) => `## ${n}\n派单: auto\n任务: x\n输出: ${n}.md\n`).join("");
  expect((await read(many(500))).tasks).toHaveLength(500);
  expect(await problemsIn(many(501))).toEqual([[2001, "too-many-tasks"]]);
  expect(await problemsIn(`${clean}${"字".repeat(350_000)}`)).toEqual([[1, "plan-too-large"]]);
  expect(await problemsIn(`${clean}\n${"字".repeat(50_001)}`)).toEqual([[9, "body-too-long"]]);
  expect(await problemsIn("\n".repeat(50_000))).toEqual([[50_001, "too-many-lines"]]);
  const wide = many(60).replaceAll(".md", Array.from({ length: 200 }, (_, n) => `/${n}`).join(", x"));
  expect(await problemsIn(wide)).toEqual([[202, "too-many-entries"]]);
  expect(await problemsIn(clean.replace("大纲", "长".repeat(201)))).toEqual([[3, "title-too-long"]]);
});

test("a secret of many lines is taken out, and the lines below it keep their numbers", async () => {
  const key = `-----BEGIN ${"PRIVATE"} KEY-----\n${"QUJD".repeat(16)}\n${"REVG".repeat(16)}\n-----END PRIVATE KEY-----`;
  expect(await redactKeepingLines(`a\r\n${key}\nb\n`)).toBe("a\n[redacted]\n\n\n\nb\n");
});

describe("a key that is no field", () => {
  const withLine = (line) => `## One\ndispatch: auto\ntask: Write it\n${line}\noutput: a.md\n${line}\n`;

  test.each([
    "afer: Two",
    "**Atfer:** Two",
    "- depend: #2",
    "依懒：大纲",
    "expcet: 900 words",
    "imput: a.md",
    "singer: b",
    "flwo: novel",
  ])("is refused if it is a typo for one that may be left out: %s", async (line) => {
    expect(await problemsIn(withLine(line))).toEqual([[2, "mistyped-field"]]);
  });

  test.each(["依据: 大纲", "except: the harbour", "note: after lunch", "state: draft"])(
    "is prose in %s",
    async (line) => {
      expect(await problemsIn(withLine(line))).toEqual([]);
    },
  );

  test("is prose if a blank line sets it apart, or the field is there too", async () => {
    expect(await problemsIn("## One\ndispatch: auto\ntask: Write it\noutput: a.md\n\nalter: the ending\n")).toEqual([]);
    expect(await problemsIn("## One\ndispatch: auto\ntask: Do\noutput: a.md\nafter: #2\nalter: the end\n")).toEqual([]);
  });
});
