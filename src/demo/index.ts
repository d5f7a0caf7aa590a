import { once } from "node:events";
import type { Language } from "../protocol/roster.ts";
import type { Thread } from "../sandbox/index.ts";
import { newBoardLink } from "../server/board/link.ts";
import { playDiscussion } from "./discussion.ts";
import { bypassProxy } from "./loopback.ts";
import { playTask } from "./task.ts";
import { confirm, Theatre } from "./theatre.ts";
import { isCard } from "./transcript.ts";

function showRecords(theatre: Theatre, issue: Thread): void {
  theatre.heading("What is on record");
  theatre.show(`The status card on #${issue.number}:`, issue.comments.find(isCard)?.body);
  for (const path of ["OVERVIEW.md", "COORDINATION.md", "README.md"]) {
    const text = theatre.hub.read(path);
    confirm(text !== undefined, `${path} to be committed`);
    theatre.show(`${path}:`, text);
  }
}

export async function runDemo({ language, stay }: { language: Language; stay: boolean }): Promise<void> {
  bypassProxy();
  const theatre = await Theatre.open(language);
  try {
    console.log(
      `paidan is running at ${theatre.service.url}, against a local stand-in for GitHub at ${theatre.sandbox.url}.`,
    );
    const issue = await playTask(theatre);
    await playDiscussion(theatre);
    showRecords(theatre, issue);
    if (!stay) return;
    const { runtime, url } = theatre.service;
    theatre.show(`The board: ${(await newBoardLink(runtime.store, theatre.hub.id, url, runtime.now())).link}`);
    theatre.show("The server stays up. Press Ctrl-C to stop it.");
    await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  } finally {
    await theatre.close();
  }
}
