import { setTimeout as sleep } from "node:timers/promises";
import type { Event } from "../../protocol/model/events.ts";
import type { Display } from "../../runner/display.ts";
import type { LocalHub } from "./local-hub.ts";

export function heading(title: string): void {
  console.log(`\n━━ ${title} ${"━".repeat(Math.max(4, 76 - title.length))}`);
}

/** The server's side of the story. The runner tells the agents' side itself. */
function sentenceFor(event: Event): string | undefined {
  switch (event.type) {
    case "TaskOpened":
      return `#${event.task} is opened: ${event.title}`;
    case "InputsAwaited":
      return `#${event.task} waits for ${[...new Set(event.waits.map(({ task }) => `#${task}`))].join(", ")}`;
    case "AttemptStarted":
      if (event.reason === "backup") return `#${event.task} ${event.stage} goes to the backup, ${event.owner}`;
      return undefined;
    case "Rejected":
      return `#${event.task} goes back to ${event.to} for rework`;
    case "Merged":
      return `#${event.task} is merged into ${event.base} ✔`;
    case "Stalled":
      return `#${event.task} is stalled (${event.cause})`;
    default:
      return undefined;
  }
}

/** Reads the ledger as it grows, and tells what a person watching GitHub would notice. */
export class Narrator {
  readonly events: Event[] = [];

  constructor(private readonly local: LocalHub) {}

  count(type: Event["type"]): number {
    return this.events.filter((event) => event.type === type).length;
  }

  /** Goes on until `isOver` holds, a task stalls, or the signal says to stop. */
  async follow(display: Display, signal: AbortSignal, isOver: () => boolean): Promise<void> {
    const { service, hub } = this.local;
    while (!signal.aborted && !isOver() && this.count("Stalled") === 0) {
      await sleep(25);
      for (const { event } of await service.runtime.store.ledger.after(hub.id, this.events.length)) {
        this.events.push(event);
        const sentence = sentenceFor(event);
        if (sentence) display.event("paidan", sentence);
      }
    }
  }
}
