import type { html } from "hono/html";
import type { Runtime } from "../../engine/runtime.ts";
import type { Language } from "../../protocol/identity/roster.ts";
import { terms } from "../../protocol/model/keys.ts";
import type { Documents, Kind } from "../../protocol/model/state.ts";
import type { Task } from "../../protocol/model/task.ts";
import type { Workspace } from "../../protocol/model/workspace.ts";
import type { Formatter } from "../../render/formatter.ts";
import type { WorkspaceState } from "../../store/documents.ts";
import type { Say } from "../../text/markdown.ts";

/** Made only by the `html` tag, which escapes whatever else is put into it. */
export type Html = ReturnType<typeof html>;

/** One request for a page of one workspace's board. */
export interface PageRequest {
  runtime: Runtime;
  state: WorkspaceState;
  /** With the reader's language in place of the roster's. */
  workspace: Workspace;
  language: Language;
  /** Writes plain text. */
  format: Formatter;
  say: Say;
  /** The path that the workspace's pages are under. */
  root: string;
  url: URL;
  /** Counts from 1. */
  page: number;
}

export type Tab = "" | "tasks" | "holds" | "failures" | "discussions" | "operations";

export interface Page {
  tab: Tab;
  title: string;
  /** Stays as it is when the page refreshes, so that typing is not lost. */
  form?: Html;
  body: Html;
}

export interface Slice<Item> {
  items: Item[];
  more: boolean;
}

export const pageSize = 50;

/** The most recently changed first. */
export async function recentPage<K extends Kind>({ state, page }: PageRequest, kind: K): Promise<Slice<Documents[K]>> {
  const found = await state.recent(kind, pageSize + 1, (page - 1) * pageSize);
  return { items: found.slice(0, pageSize), more: found.length > pageSize };
}

/** The oldest first. Only the page's own tasks are loaded. */
export async function openTasksPage(
  { state, page }: PageRequest,
  size: number,
): Promise<Slice<Task> & { total: number }> {
  const numbers = (await state.keys("task", { equal: [terms.task.open] })).map(Number).sort((a, b) => a - b);
  const items: Task[] = [];
  for (const number of numbers.slice((page - 1) * size, page * size)) {
    const task = await state.get("task", number);
    if (task) items.push(task);
  }
  return { items, more: numbers.length > page * size, total: numbers.length };
}
