import type { Language } from "../../protocol/identity/roster.ts";

export const presetNames = ["writing", "code"] as const;
export type PresetName = (typeof presetNames)[number];

export interface Preset {
  /** The roster's agents below the controller. */
  agents: string;
  /** The roster's flows, and the keys that go with them. */
  settings: string;
  plan: Record<Language, string>;
  /** What the user must know before giving the plan. */
  advice?: string;
}

const writing: Preset = {
  agents: `  writer-1: # writes only the outputs of its own dispatch
    role: worker
    github: _writer-1-login_
    capacity: 1 # stages in hand at once; the rest wait in a queue
  writer-2:
    role: worker
    github: _writer-2-login_
    capacity: 1
  editor:
    role: worker
    github: _editor-login_
    capacity: 2
  checker: # a verifier signs and audits, and writes only under reviewArea
    role: verifier
    github: _checker-login_
  auditor:
    role: verifier
    github: _auditor-login_
`,
  settings: `flows:
  chapter: # a draft, a polish and an audit
    A: { owner: [writer-1, writer-2], signer: checker }
    B: { owner: editor, signer: checker }
    C: { owner: auditor, signer: checker }
  note: # one stage, for outlines and notes
    A: { owner: [writer-1, writer-2, editor], signer: checker }
defaultFlow: chapter
merge: auto # the bot merges a task once the controller has signed it; or manual
`,
  plan: {
    zh: `# 港口

每个带派单的标题是一个任务。标题下的文字会成为它的 issue 正文。

## 大纲
一个渔港，一条漂回来的空船。

派单: auto
流程: note
任务: 写两章的大纲
输出: outline.md

## 第一章
从渔市的清晨写起，用第三人称。

派单: auto
任务: 起草第一章
输入: outline.md
输出: chapters/01.md
期望: 800-1200 字

## 第二章
派单: auto
任务: 起草第二章
输入: outline.md
输出: chapters/02.md
期望: 800-1200 字

## 通读
派单: editor
流程: note
任务: 写一页通读意见
依赖: 第一章, 第二章
输入: chapters/
输出: notes/read-through.md
`,
    en: `# The harbour

Each heading with a dispatch under it is one task. The text under the heading becomes the body of its issue.

## Outline
A fishing harbour, and a boat that drifts home empty.

dispatch: auto
flow: note
task: Outline two chapters
output: outline.md

## Chapter 1
Begin at the fish market at dawn, in the third person.

dispatch: auto
task: Draft the first chapter
input: outline.md
output: chapters/01.md
expect: 800-1200 words

## Chapter 2
dispatch: auto
task: Draft the second chapter
input: outline.md
output: chapters/02.md
expect: 800-1200 words

## Read-through
dispatch: editor
flow: note
task: Write one page of notes on the whole
after: Chapter 1, Chapter 2
input: chapters/
output: notes/read-through.md
`,
  },
};

const code: Preset = {
  agents: `  coder-1: # writes only the outputs of its own dispatch
    role: worker
    github: _coder-1-login_
    capacity: 1 # stages in hand at once; the rest wait in a queue
  coder-2:
    role: worker
    github: _coder-2-login_
    capacity: 1
  reviewer: # a verifier signs and audits, and writes only under reviewArea
    role: verifier
    github: _reviewer-login_
  auditor:
    role: verifier
    github: _auditor-login_
`,
  settings: `flows:
  fix: # one stage, whose signer is called once the check is green
    A: { owner: [coder-1, coder-2], signer: reviewer, expect: check ci }
  audited: # the same, and then an audit
    A: { owner: [coder-1, coder-2], signer: reviewer, expect: check ci }
    C: { owner: auditor, signer: reviewer }
defaultFlow: fix
checks: [ci] # the name of your CI job, as a pull request shows it; change it in the flows too
merge: auto # the bot merges a task once the controller has signed it; or manual
mergeMethod: squash # or merge, or rebase
`,
  plan: {
    zh: `# 数词工具

每个带派单的标题是一个任务。标题下的文字会成为它的 issue 正文。

## 分词
词与词之间可以是任意长的空白。

派单: auto
任务: 写 split(text) 和它的测试
输出: words/split.js, words/split.test.js

## 计数
派单: auto
任务: 写 count(text) 和它的测试，返回每个词出现的次数
输入: words/split.js
输出: words/count.js, words/count.test.js

## 命令行
派单: auto
流程: audited
任务: 读标准输入，打印最常见的十个词
依赖: 计数
输出: words/main.js
`,
    en: `# A word counter

Each heading with a dispatch under it is one task. The text under the heading becomes the body of its issue.

## Split text into words
Words are separated by any run of white space.

dispatch: auto
task: Write split(text) and its tests
output: words/split.js, words/split.test.js

## Count the words
dispatch: auto
task: Write count(text), which gives each word's number, and its tests
input: words/split.js
output: words/count.js, words/count.test.js

## Add the command
dispatch: auto
flow: audited
task: Read standard input and print the ten commonest words
after: Count the words
output: words/main.js
`,
  },
  advice: "Its tasks wait for a check named ci. If your CI job has another name, change it in the roster.",
};

export const presets: Record<PresetName, Preset> = { writing, code };
