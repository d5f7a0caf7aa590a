import { runBifrost } from "../../client/bifrost/command.ts";
import { createToken } from "../tokens.ts";
import { confirm, type Narrator } from "./narrator.ts";

const session = "bifrost结局";
const question = "第二章真的必须揭晓写信人吗?";
const answer = "不必。读者要的是新的线索,答案可以再等两章。";
const summary = `【协作汇总】
一致的观点: 第二章需要推进那封信的线索。
分歧点: 答案能不能拖到第四章。
我的综合判断: 先只露出笔迹,第三章结尾再揭晓。`;

/** Runs the real `bifrost` command as one agent, and returns what it printed. */
async function speakerFor(narrator: Narrator, agent: string): Promise<(...words: string[]) => Promise<string>> {
  const { runtime, url } = narrator.service;
  const token = await createToken(runtime.store, agent, narrator.hub.fullName);
  const env = { BIFROST_URL: url, BIFROST_TOKEN: token, SHARED_TASKS: narrator.folder };
  return async (...words) => {
    const lines: string[] = [];
    const print = (line: string): void => void lines.push(line);
    const code = await runBifrost(words, { env, out: print, warn: print, readInput: async () => "" });
    const typed = words.map((word) => (/^[\p{L}\p{N}-]+$/u.test(word) ? word : `"${word}"`));
    narrator.show(`${agent} runs: bifrost ${typed.join(" ")}`, lines.join("\n"));
    confirm(code === 0, "bifrost to succeed");
    await narrator.settle();
    return lines.join("\n");
  };
}

/** Plays a discussion that is queued while the server is down, sent once when it returns, answered and concluded. */
export async function playDiscussion(narrator: Narrator): Promise<void> {
  const [writer, deputy] = [await speakerFor(narrator, "writer"), await speakerFor(narrator, "deputy")];
  const id = ["--session-id", session];
  narrator.heading("A discussion, begun while the server is down");
  await narrator.stopServer();
  narrator.show("The server stops.");
  await writer(...id, "--target", "ls1", "--retries", "0", "--message", question);
  await narrator.startServer();
  narrator.show("The server is back.");
  await writer("--flush-queue");
  await writer("--flush-queue");
  const threads = narrator.hub.issues.filter(({ title }) => title === session);
  const posted = threads.flatMap(({ comments }) => comments).filter(({ body }) => body.includes(question));
  confirm(posted.length === 1, "the queued question to be posted once");
  await deputy(...id, "--message", answer);
  confirm((await writer(...id, "--wait")).includes(answer), "the asker to get the answer");
  await writer(...id, "--message", summary);
  confirm(threads[0]?.state === "closed", "the summary to close the thread");
}
