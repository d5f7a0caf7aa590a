import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Inbox } from "../../api/outputs.ts";
import { clientFor, type Runtime } from "../../engine/runtime.ts";
import type { Task } from "../../protocol/model/task.ts";
import { withoutMarker } from "../../publish/markers.ts";
import { redact } from "../../text/secrets.ts";
import type { Caller } from "./caller.ts";

const readsPerInbox = 20;
const patienceMs = 2000;

/** The text of tasks' issues. An inbox shows it as it was when the attempt was first listed, for one call. */
export class IssueTexts {
  readonly #known = new LRUCache<string, string>({
    maxSize: 4 * 2 ** 20,
    sizeCalculation: ({ length }) => length + 100,
  });

  constructor(private readonly runtime: Runtime) {}

  #keyOf({ state }: Caller, { number, attempts }: Task): string {
    return `${state.workspace}#${number}:${attempts}`;
  }

  async read(caller: Caller, task: Task): Promise<string> {
    if (task.stalls.includes("issue-deleted")) return "";
    const hub = await clientFor(this.runtime, caller.state.workspace);
    const issue = await hub.read((rest, where) => rest.issues.get({ ...where, issue_number: task.number }));
    const text = await redact(withoutMarker(issue.body ?? ""));
    this.#known.set(this.#keyOf(caller, task), text);
    return text;
  }

  /** The inbox must answer while GitHub does not, so a text that can't be had soon is left out. */
  async addTo(caller: Caller, inbox: Inbox): Promise<Inbox> {
    const jobs = inbox.items.flatMap((item) => (item.kind === "task" && item.job ? item : []));
    const reads: Promise<unknown>[] = [];
    for (const item of jobs) {
      const task = await caller.state.get("task", item.task);
      item.text = task && this.#known.get(this.#keyOf(caller, task));
      if (!task || item.text !== undefined || reads.length >= readsPerInbox) continue;
      reads.push(this.read(caller, task).then((text) => Object.assign(item, { text })));
    }
    if (reads.length > 0) await Promise.race([Promise.allSettled(reads), sleep(patienceMs, undefined, { ref: false })]);
    return inbox;
  }
}
