import type { Language } from "../protocol/identity/roster.ts";
import type { StageName } from "../protocol/model/stages.ts";
import { clipBytes, comment, fenced, oneLine, paragraphs, plain, sayIn } from "../text/markdown.ts";

const joiner = "\u2060";

/** GitHub and CI obey references, mentions, `[skip ci]` and trailers wherever they stand in a commit's message. */
function inert(text: string): string {
  return text.replace(
    /[@[]|#(?=\d)|\bGH-(?=\d)|:(?=\/\/)|\*(?=\*)|\b(?:skip|paidan|authored|off)(?=-)/gi,
    `$&${joiner}`,
  );
}

interface Delivered {
  hub: string;
  task: { number: number; title: string };
  stage: StageName;
  agent: string;
}

/** The line of a commit's message that says which task it was delivered for. */
export function taskTrailer(hub: string, task: number): string {
  return `Paidan-Task: ${hub}#${task}`;
}

/** The line by which a commit is found again, if GitHub's answer to its write was lost. */
export function deliveryTrailer(id: string): string {
  return `Paidan-Delivery: ${id}`;
}

export function deliveryTitle({ task }: Delivered): string {
  // A squash merge makes the pull request's title a commit's subject.
  return inert(oneLine(task.title, 100)) || `paidan ${task.number}`;
}

export function deliveryMessage(delivered: Delivered, words: string, id: string): string {
  const { hub, task, stage, agent } = delivered;
  const lines = clipBytes(words, 4000).split("\n").slice(0, 100);
  return paragraphs(
    `${stage}: ${deliveryTitle(delivered)}`,
    words !== "" && lines.map((line) => `> ${inert(oneLine(line))}`.trimEnd()).join("\n"),
    [
      taskTrailer(hub, task.number),
      deliveryTrailer(id),
      `Paidan-Stage: ${stage}`,
      `Paidan-Agent: ${inert(oneLine(agent))}`,
    ].join("\n"),
  );
}

export function deliveryPullBody({ hub, task, agent }: Delivered, language: Language): string {
  const [say, who] = [sayIn(language), plain(agent, 100)];
  return paragraphs(
    `${say("任务", "Task")}: ${hub}#${task.number}`,
    say(
      `paidan 代 ${who} 开了这个 PR。每个提交的 \`Paidan-Agent\` 一行写明了作者。`,
      `paidan opened this for ${who}. The \`Paidan-Agent\` line of each commit names the agent that wrote it.`,
    ),
  );
}

/** An audit with no output leaves nothing else for its signer to read. */
export function renderFindings(agent: string, findings: string, language: Language): string {
  const who = `**${plain(agent, 100)}**`;
  return comment(sayIn(language)(`${who} 的审计意见：`, `The findings of ${who}:`), fenced(findings));
}
