import { startTeam } from "../../support/team.ts";

const texts = {
  en: {
    project: "Harbour, a novel",
    titles: ["Harbour", "Outline", "Chapter one", "Chapter two"],
    keys: ["dispatch", "task", "input", "output", "expect"],
    tone: "a quiet tone",
    notes: "# Notes\n\nThe boat came back empty at dawn.\n",
    outline: "# Notes\n\nThe boat drifted back empty at dusk.\n",
    chapter: "The fish market opened before the sun.\n\nNobody spoke of the boat.\n",
  },
  zh: {
    project: "港口",
    titles: ["港口", "大纲", "第一章", "第二章"],
    keys: ["派单", "任务", "输入", "输出", "期望"],
    tone: "语气克制",
    notes: "# 笔记\n\n清晨，一条空船回到了港口。\n",
    outline: "# 笔记\n\n傍晚，一条空船回到了码头。\n",
    chapter: "渔市在天亮之前开张。\n\n没有人提起那条船。\n",
  },
};

function rosterIn(language) {
  return `project: ${texts[language].project}
language: ${language}
agents:
  lead: { role: controller, github: lead-account }
  writer: { role: worker, github: writer-account, capacity: 1 }
  spare: { role: worker, github: spare-account }
  checker: { role: verifier, github: "checker[bot]" }
flows:
  short:
    A: { owner: writer, signer: checker }
defaultFlow: short
lock: { onSign: true }
merge: auto
`;
}

/** A team with a flow of one writer that the bot merges for, and a plan of an outline and two chapters. */
export async function harbour(language = "en", options = {}) {
  const text = texts[language];
  const team = await startTeam({ config: rosterIn(language), files: { "outline.md": text.notes }, ...options });
  const [[title, ...headings], [dispatch, task, input, output, expect]] = [text.titles, text.keys];
  const outputs = ["outline.md", "chapters/01.md", "chapters/02.md"];
  const sections = headings.map((heading, index) =>
    [`## ${heading}`, `${dispatch}: auto`, `${task}: ${heading}`, `${output}: ${outputs[index]}`]
      .concat(index > 0 ? [`${input}: outline.md`, `${expect}: ${text.tone}`] : [])
      .join("\n"),
  );
  const issue = (index) => team.hub.issues.find((each) => each.title === headings[index]);
  const pulls = [];
  return {
    team,
    text,
    headings,
    issue,
    pulls,
    plan: [`# ${title}`, ...sections].join("\n\n"),
    /** Has the plan's task written and signed, so that it waits at D. */
    async write(index, content = index === 0 ? text.outline : text.chapter) {
      const [{ number }, head] = [issue(index), `work-${index}`];
      await team.writer.comment(issue(index), "/ack");
      await team.writer.push(team.hub, head, { [outputs[index]]: content });
      pulls[index] ??= await team.writer.openPull(team.hub, { head, title: headings[index], body: `任务: #${number}` });
      await team.writer.comment(issue(index), "/sign");
      await team.checker.approve(pulls[index]);
    },
    /** Lets the bot's merge fall due. */
    async merges() {
      for (let step = 0; step < 3; step++) await team.pass(2000);
    },
  };
}
