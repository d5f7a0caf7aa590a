import { createHmac } from "node:crypto";
import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { parseAccept } from "hono/utils/accept";
import type { Runtime } from "../../engine/runtime.ts";
import { agentNamed, type Language, type Roster } from "../../protocol/identity/roster.ts";
import { languageOf, type Workspace } from "../../protocol/model/workspace.ts";
import { type Formatter, textFormatter } from "../../render/formatter.ts";
import type { SignIn } from "../../store/board-sign-ins.ts";
import type { WorkspaceState } from "../../store/documents.ts";
import { isOnRoster } from "../../store/tokens.ts";
import type { PageRequest, SignedIn } from "./page-request.ts";
import { stageWord } from "./parts.ts";

export const cookies = {
  link: "paidan_board",
  signIn: "paidan_sign_in",
  language: "paidan_language",
  /** The last workspace that was opened. Each one's secrets are sent only under its own path. */
  workspace: "paidan_workspace",
};

const ninetyDays = 90 * 24 * 3600;

/** Lax, because a link is followed from a chat or a mail, and a strict cookie would miss the redirect. */
export function remember(c: Context, name: string, value: string, path: string, maxAge = ninetyDays): void {
  const secure = c.req.url.startsWith("https:") || c.req.header("x-forwarded-proto")?.startsWith("https") === true;
  setCookie(c, name, value, { path, secure, httpOnly: true, sameSite: "Lax", maxAge });
}

function firstKnown(words: (string | undefined)[]): Language | undefined {
  return words.find((word) => word === "zh" || word === "en");
}

export function chosenLanguage(c: Context): Language | undefined {
  return firstKnown([c.req.query("lang"), getCookie(c, cookies.language)]);
}

/** For a page that belongs to no workspace. A browser may name only a regional form, such as zh-CN. */
export function visitorLanguage(c: Context): Language {
  const accepted = parseAccept(c.req.header("accept-language") ?? "").sort((a, b) => b.q - a.q);
  return chosenLanguage(c) ?? firstKnown(accepted.map(({ type }) => type.toLowerCase().split("-")[0])) ?? "en";
}

/** Whether the browser says that another site made this request. */
export function isFromElsewhere(c: Context): boolean {
  return (c.req.header("sec-fetch-site") ?? "same-origin") !== "same-origin";
}

function signedInAs({ id, agent: name }: SignIn, secret: string, roster: Roster | undefined): SignedIn | undefined {
  const agent = roster && isOnRoster(roster, name) && agentNamed(roster, name);
  const formToken = createHmac("sha256", secret).update("form").digest("base64url");
  return agent ? { id, agent, roster, formToken } : undefined;
}

/** What somebody with a read-only link asks for. It checks no rights. */
export function readersRequest(
  runtime: Runtime,
  state: WorkspaceState,
  stored: Workspace,
  url: URL,
  language = languageOf(stored),
): PageRequest {
  const workspace = { ...stored, roster: stored.roster && { ...stored.roster, language } };
  const plain = textFormatter(workspace.roster ? workspace : language);
  const format: Formatter = { ...plain, stage: (name) => stageWord(name, plain.say) };
  const [root, readClock] = [`/board/${state.workspace}`, runtime.store.clocks.reader(state.workspace)];
  return {
    runtime,
    readClock,
    state,
    workspace,
    language,
    format,
    say: format.say,
    root,
    url,
    page: 1,
    isRefresh: false,
  };
}

/** Undefined unless one of the request's cookies opens the workspace that its path names. */
export async function pageRequestOf(runtime: Runtime, c: Context): Promise<PageRequest | undefined> {
  const { store, now } = runtime;
  const secret = getCookie(c, cookies.signIn) ?? "";
  const [signIn, link] = [
    await store.signIns.heldBy(secret, now()),
    await store.boardLinks.find(getCookie(c, cookies.link) ?? ""),
  ];
  const opensThis = (pass: { workspace: number } | undefined): boolean =>
    pass !== undefined && `${pass.workspace}` === c.req.param("workspace");
  if (!opensThis(signIn) && !opensThis(link)) return undefined;
  const state = store.state(Number(c.req.param("workspace")));
  const stored = await state.get("workspace", "");
  const signedIn = signIn && opensThis(signIn) ? signedInAs(signIn, secret, stored?.roster) : undefined;
  if (!stored || (!signedIn && !opensThis(link))) return undefined;
  const page = Number(/^[1-9]\d{0,5}$/.exec(c.req.query("page") ?? "")?.[0] ?? 1);
  const isRefresh = c.req.header("paidan-refresh") !== undefined;
  return {
    ...readersRequest(runtime, state, stored, new URL(c.req.url), chosenLanguage(c)),
    page,
    signedIn,
    isRefresh,
  };
}
