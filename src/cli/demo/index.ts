import { once } from "node:events";
import type { Language } from "../../protocol/identity/roster.ts";
import type { Thread } from "../../sandbox/index.ts";
import { newBoardLink } from "../../server/board/link.ts";
import { playDiscussion } from "./discussion.ts";
import { bypassProxy } from "./loopback.ts";
import { confirm, Narrator } from "./narrator.ts";
import { playTask } from "./task.ts";
import { isCard } from "./transcript.ts";

function showRecords(narrator: Narrator, issue: Thread): void {
  narrator.heading("What is on record");
  narrator.show(`The status card on #${issue.number}:`, issue.comments.find(isCard)?.body);
  for (const path of ["OVERVIEW.md", "COORDINATION.md", "README.md"]) {
    const text = narrator.hub.read(path);
    confirm(text !== undefined, `${path} to be committed`);
    narrator.show(`${path}:`, text);
  }
}

export async function runDemo({ language, stay }: { language: Language; stay: boolean }): Promise<void> {
  bypassProxy();
  const narrator = await Narrator.open(language);
  try {
    console.log(
      `paidan is running at ${narrator.service.url}, against a local stand-in for GitHub at ${narrator.sandbox.url}.`,
    );
    const issue = await playTask(narrator);
    await playDiscussion(narrator);
    showRecords(narrator, issue);
    if (!stay) return;
    const { runtime, url } = narrator.service;
    narrator.show(`The board: ${(await newBoardLink(runtime.store, narrator.hub.id, url, runtime.now())).link}`);
    narrator.show("The server stays up. Press Ctrl-C to stop it.");
    await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  } finally {
    await narrator.close();
  }
}
