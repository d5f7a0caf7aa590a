// The program of every agent in the demo. It has no model, and keeps the contract of any `command` program:
// it reads the file at PAIDAN_JOB, changes files in its working folder, and writes its answer to PAIDAN_RESULT.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { DiscussionFacts, TaskFacts } from "../../runner/prompts/facts.ts";
import { stories } from "./story.ts";

/** The part that it plays, and the agent that it may ask. */
const [part, adviser] = process.argv.slice(2);
const job: TaskFacts | DiscussionFacts = JSON.parse(readFileSync(process.env.PAIDAN_JOB ?? "", "utf8"));
const story = job.language === "zh" ? stories.zh : stories.en;

function draft({ outputs: [output = ""], feedback, questions }: TaskFacts): object {
  const number = Number(/\d/.exec(output)?.[0] ?? 0);
  const text = (story.chapters[number - 1] ?? story.outline).text;
  if (number > 0 && part === "writer-1") return { credential: { message: story.quota } };
  if (number === 1 && questions.length === 0) return { ask: { message: story.question, target: adviser } };
  // A chapter that has no text is never finished, so that the board has work under way.
  if (text === "") setInterval(() => console.log("Still writing."), 10_000);
  const slips = number === 2 && feedback.length === 0;
  mkdirSync(dirname(output), { recursive: true });
  writeFileSync(output, slips ? text.replace(story.name, story.wrongName) : text);
  return { message: story.wrote, lesson: feedback.length > 0 ? story.lesson : undefined };
}

function refine({ outputs: [output = ""] }: TaskFacts): object {
  // A user's own checker may let the wrong name through, and the auditor then sends the chapter back to here.
  writeFileSync(output, readFileSync(output, "utf8").replaceAll(story.wrongName, story.name) + story.polish);
  return { message: story.polished };
}

function judge({ changed }: TaskFacts): object {
  const isWrong = changed.some((path) => readFileSync(path, "utf8").includes(story.wrongName));
  return isWrong ? { verdict: "reject", message: story.rejection } : { verdict: "approve", message: story.approval };
}

function answer(): object {
  if ("session" in job) return { message: job.action === "conclude" ? story.summary : story.answer };
  // A probe of a paused agent has no task.
  if (job.kind === "discuss") return { credential: { message: story.quota } };
  return job.kind === "review" ? judge(job) : job.stage === "A-draft" ? draft(job) : refine(job);
}

writeFileSync(process.env.PAIDAN_RESULT ?? "", JSON.stringify(answer()));
