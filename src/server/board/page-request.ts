import type { html } from "hono/html";
import type { Runtime } from "../../engine/runtime.ts";
import type { Agent, Language, Roster } from "../../protocol/identity/roster.ts";
import type { Facts } from "../../protocol/model/facts.ts";
import { terms } from "../../protocol/model/keys.ts";
import type { Documents, Kind } from "../../protocol/model/state.ts";
import type { Task } from "../../protocol/model/task.ts";
import type { Workspace } from "../../protocol/model/workspace.ts";
import type { TaskContext } from "../../render/context.ts";
import type { Formatter } from "../../render/formatter.ts";
import { loadContext } from "../../render/load-context.ts";
import type { WorkspaceState } from "../../store/documents.ts";
import type { Say } from "../../text/markdown.ts";

/** Made only by the `html` tag, which escapes whatever else is put into it. */
export type Html = ReturnType<typeof html>;

export interface SignedIn {
  id: string;
  agent: Agent;
  roster: Roster;
  /** Goes into every form. Another site can make the browser send its cookie, but can't learn this. */
  formToken: string;
}

/** One request for a page of one workspace's board. */
export interface PageRequest {
  runtime: Runtime;
  state: WorkspaceState;
  readClock: Facts["clock"];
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
  /** Absent for a read-only link. */
  signedIn?: SignedIn;
  /** The page's own script is asking, and will use only the parts that refresh. */
  isRefresh: boolean;
}

export type SignedInRequest = PageRequest & { signedIn: SignedIn };

export type Tab = "" | "plans" | "agents" | "tasks" | "holds" | "failures" | "discussions" | "operations";

/** Its parts, from the top down. `top` and `body` refresh; the others stay as they are, so that typing is not lost. */
export interface Page {
  tab: Tab;
  title: string;
  status?: 400 | 403 | 404 | 409 | 413 | 422;
  /** What came of the form that was just sent. */
  answer?: Html;
  top?: Html;
  form?: Html;
  /** Changes whenever `form` would, so that the reader can be told to reload. */
  formShows?: string;
  body?: Html;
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
  const items = await state.getAll("task", numbers.slice((page - 1) * size, page * size));
  return { items, more: numbers.length > page * size, total: numbers.length };
}

export async function contextOf({ state, workspace, runtime }: PageRequest, task: Task): Promise<TaskContext> {
  const loaded = await loadContext(state, (agent) => runtime.store.tokens.exists(state.workspace, agent), task);
  return { ...loaded, workspace, task };
}
