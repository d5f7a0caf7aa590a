// All the words of the demo: the plans that are given, and what the scripted agents write.

const en = {
  title: "Rain",
  policy: "Write in the third person, and keep sentences short. The heroine is called Mara.\n",
  outline: {
    heading: "Outline",
    order: "Outline a story of two chapters, set in a harbour town",
    text: "# Outline\n\n1. Mara finds a letter on the quay.\n2. She rows out to deliver it.\n",
  },
  chapters: [
    { heading: "Chapter 1", text: "# The letter\n\nIt had rained all night. Mara found a letter on the quay.\n" },
    { heading: "Chapter 2", text: "# The crossing\n\nMara took the small boat. The lighthouse keeper was waiting.\n" },
    { heading: "Chapter 3", text: "# The answer\n\nThe keeper wrote one line. Mara put it in her coat.\n" },
    { heading: "Chapter 4", text: "" },
    { heading: "Chapter 5", text: "" },
  ],
  chapterOrder: (number: number) => `Write chapter ${number}, in a few sentences`,
  length: "10-400 words",
  refine: "Polish the wording",
  name: "Mara",
  wrongName: "Marta",
  wrote: "Wrote it from the outline and the policy.",
  polish: "\nThe rain went on.\n",
  polished: "Added a closing line.",
  approval: "It follows the outline and the policy.",
  rejection: "The heroine is called Marta here, and Mara in the policy.",
  lesson: "Check every name against the policy before handing in.",
  quota: "429: this key's quota is used up",
  question: "Should the reader learn what the letter says?",
  answer: "Not yet. The story only pulls while the letter stays shut.",
  summary:
    "一致的观点: The letter drives the story.\n分歧点: None.\n我的综合判断: I will show the envelope and nothing more.",
};

const zh: typeof en = {
  title: "雨",
  policy: "用第三人称，句子要短。女主角叫阿澜。\n",
  outline: {
    heading: "大纲",
    order: "写一个港口小镇故事的大纲，共两章",
    text: "# 大纲\n\n1. 阿澜在码头捡到一封信。\n2. 她划船把信送去。\n",
  },
  chapters: [
    { heading: "第一章", text: "# 信\n\n雨下了一整夜。阿澜在码头捡到一封信。\n" },
    { heading: "第二章", text: "# 渡海\n\n阿澜解开小船。守灯塔的人在等她。\n" },
    { heading: "第三章", text: "# 回信\n\n守塔人只写了一行。阿澜把它收进衣袋。\n" },
    { heading: "第四章", text: "" },
    { heading: "第五章", text: "" },
  ],
  chapterOrder: (number: number) => `用几句话写第 ${number} 章`,
  length: "10-600 字",
  refine: "润色",
  name: "阿澜",
  wrongName: "阿兰",
  wrote: "已按大纲和写作规范写完。",
  polish: "\n雨还在下。\n",
  polished: "加了一句结尾。",
  approval: "符合大纲和写作规范。",
  rejection: "这里把女主角写成了阿兰，规范里是阿澜。",
  lesson: "交稿前对照规范核对每个人名。",
  quota: "429：这个密钥的额度已用完",
  question: "要不要让读者知道信里写了什么？",
  answer: "先不要。信不拆开，故事才有悬念。",
  summary: "一致的观点: 信是故事的动力。\n分歧点: 无。\n我的综合判断: 只写信封，别的留到以后。",
};

export const stories = { en, zh };
export type Story = typeof en;

const english = { agent: "dispatch", task: "task", input: "input", output: "output", expect: "expect" };
const chinese = { agent: "派单", task: "任务", input: "输入", output: "输出", expect: "期望" };

function taskText(story: Story, heading: string, fields: Partial<typeof english>): string {
  const keys = story === zh ? chinese : english;
  const lines = Object.entries(fields).map(([key, value]) => `${keys[key as keyof typeof english]}: ${value}`);
  return `## ${heading}\n${lines.join("\n")}\n`;
}

function chapterTask(story: Story, number: number, agent: string, input = "outline.md"): string {
  const [task, output] = [story.chapterOrder(number), `chapters/${number}.md`];
  return taskText(story, story.chapters[number - 1]?.heading ?? "", {
    agent,
    task,
    input,
    output,
    expect: story.length,
  });
}

export function firstPlan(story: Story): string {
  const outline = taskText(story, story.outline.heading, {
    agent: "auto",
    task: story.outline.order,
    output: "outline.md",
  });
  return [`# ${story.title}\n`, outline, chapterTask(story, 1, "auto"), chapterTask(story, 2, "auto")].join("\n");
}

/** Of these, one comes to wait for the person, one stays with its writer, and one waits for the first. */
export function secondPlan(story: Story, writer: string): string {
  const chapters = [
    chapterTask(story, 3, writer),
    chapterTask(story, 4, writer),
    chapterTask(story, 5, writer, "chapters/3.md"),
  ];
  return [`# ${story.title}\n`, ...chapters].join("\n");
}
