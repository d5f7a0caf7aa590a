import { checkName } from "../../github/read/queries.ts";
import type { Pull, Thread, User } from "../../sandbox/index.ts";
import { confirm, type Narrator } from "./narrator.ts";

const chapter = "chapters/01.md";
const audit = "reviews/01.md";
const ackTimeoutMs = 5 * 60_000;

const plan = `派单: sleeper
任务: 写第一章初稿
输入: 无
输出: ${chapter}
期望: 20-80 字
签字人: checker
锁: @lock=true

派单: editor
任务: 润色第一章
输入: ${chapter}
输出: ${chapter}
期望: 20-80 字
签字人: checker
锁: @lock=true

派单: checker
任务: 审读第一章
输入: ${chapter}
输出: ${audit}
期望: 结构: 结论
签字人: deputy
锁: @lock=true`;

const texts = {
  draft: "# 雨夜\n\n雨下了一整夜。天亮的时候，邮差在门口放下一封没有署名的信。\n",
  rushed: "# 雨夜\n\n雨下了一整夜。天亮的时候，邮差在门口站了一会儿，什么也没有留下。\n",
  refined: "# 雨夜\n\n雨落了一整夜。天将亮时，邮差在门口搁下一封没有署名的信。\n",
  retouched: "# 雨夜\n\n雨落了一整夜。天将亮时，邮差在门槛上搁下一封没有署名的信。\n",
  audit: "# 结论\n\n情节与初稿一致，可以发表。\n",
};

class Story {
  constructor(
    private readonly narrator: Narrator,
    readonly issue: Thread,
  ) {}

  agent(name: string): User {
    return this.narrator.sandbox.user(`${name}-agent`);
  }

  async say(name: string, text: string, thread = this.issue): Promise<void> {
    await this.narrator.step(() => this.agent(name).comment(thread, text));
  }

  async push(name: string, path: string, text: string): Promise<void> {
    const { hub } = this.narrator;
    await this.narrator.step(
      () => this.agent(name).push(hub, "chapter-1", { [path]: text }),
      `${name}-agent pushes ${path}`,
    );
  }

  async label(name: string, pull: Pull, label: string): Promise<void> {
    await this.narrator.step(() => this.agent(name).label(pull, label), `${name}-agent applies the label ${label}`);
  }

  async signAndLock(name: string, pull: Pull): Promise<void> {
    await this.narrator.step(() => this.agent(name).approve(pull), `${name}-agent approves #${pull.number}`);
    await this.label(name, pull, "@lock");
  }

  async merge(pull: Pull): Promise<boolean> {
    const result = await this.narrator.step(() => this.agent("lead").merge(pull), `lead-agent merges #${pull.number}`);
    this.narrator.show(result.merged ? "GitHub merges it." : `GitHub refuses: ${result.reason}`);
    return result.merged;
  }
}

async function draft(narrator: Narrator, story: Story): Promise<Pull> {
  const { hub } = narrator;
  narrator.heading("The first worker stays silent");
  for (const _ of ["dispatched again", "replaced by its backup"]) {
    narrator.show("Five minutes pass.");
    await narrator.skip(ackTimeoutMs + 1000);
  }
  narrator.heading("A-draft, and a merge that comes too early");
  await story.say("writer", "/ack");
  await story.push("writer", chapter, texts.draft);
  const fields = { head: "chapter-1", title: "第一章", body: `任务: #${story.issue.number}` };
  const pull = await narrator.step(
    () => story.agent("writer").openPull(hub, fields),
    `writer-agent opens a pull request with "${fields.body}"`,
  );
  await story.say("writer", "/sign");
  await story.signAndLock("checker", pull);
  confirm(!(await story.merge(pull)), "the early merge to be refused");
  return pull;
}

async function refine(narrator: Narrator, story: Story, pull: Pull): Promise<void> {
  narrator.heading("B-refine, with a rejection");
  await story.say("editor", "/ack");
  await story.push("editor", chapter, texts.rushed);
  await story.say("editor", "/sign");
  await story.say("checker", "/reject to=B 那封信不见了，后面的情节要用到它");
  await story.say("editor", "/ack");
  await story.push("editor", chapter, texts.refined);
  await story.signAndLock("checker", pull);

  narrator.heading("A change to a locked file, and a force-unlock");
  await story.push("editor", chapter, texts.retouched);
  confirm(pull.check(checkName)?.conclusion === "failure", "the gate to fail on a locked file");
  await story.label("lead", pull, "force-unlock");
  await story.say("editor", "/ack");
  await story.signAndLock("checker", pull);
}

/** Plays one task from its dispatch to its merge. */
export async function playTask(narrator: Narrator): Promise<Thread> {
  const lead = narrator.sandbox.user("lead-agent");
  narrator.heading("The controller dispatches three stages at once");
  const issue = await narrator.step(
    () => lead.openIssue(narrator.hub, { title: "第一章：雨夜", labels: ["task"] }),
    "lead-agent opens an issue",
  );
  const story = new Story(narrator, issue);
  await story.say("lead", plan);
  const pull = await draft(narrator, story);
  await refine(narrator, story, pull);

  narrator.heading("C-audit");
  await story.say("checker", "/ack");
  await story.push("checker", audit, texts.audit);
  await story.say("checker", "/sign");
  await story.signAndLock("deputy", pull);

  narrator.heading("D-sign, and the merge");
  await story.signAndLock("lead", pull);
  confirm(await story.merge(pull), "the signed pull request to merge");
  return issue;
}
