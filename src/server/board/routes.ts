import { type Context, Hono } from "hono";
import { accepts } from "hono/accepts";
import { getCookie, setCookie } from "hono/cookie";
import { html } from "hono/html";
import type { Runtime } from "../../engine/runtime.ts";
import type { Language } from "../../protocol/identity/roster.ts";
import { languageOf } from "../../protocol/model/workspace.ts";
import { textFormatter } from "../../render/formatter.ts";
import type { ServerContext } from "../context.ts";
import { columnsPage, taskListPage } from "./columns.ts";
import { discussionPage, discussionsPage } from "./discussions.ts";
import { failuresPage } from "./failures.ts";
import { holdsPage } from "./holds.ts";
import { layout, lockedOut } from "./layout.ts";
import { operationsPage } from "./operations.ts";
import type { Page, PageRequest } from "./page-request.ts";
import { refreshScript } from "./refresh.ts";
import { icon, style } from "./style.ts";
import { taskPage } from "./task.ts";

const tokenCookie = "paidan_board";
const languageCookie = "paidan_language";
const cookieSeconds = 90 * 24 * 3600;

const headers = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
  "cache-control": "no-store",
};

/** Lax, because a link is followed from a chat or a mail, and a strict cookie would miss the redirect. */
function remember(c: Context, name: string, value: string, path: string): void {
  const secure = c.req.url.startsWith("https:") || c.req.header("x-forwarded-proto")?.startsWith("https") === true;
  setCookie(c, name, value, { path, secure, httpOnly: true, sameSite: "Lax", maxAge: cookieSeconds });
}

function chosenLanguage(c: Context): Language | undefined {
  return [c.req.query("lang"), getCookie(c, languageCookie)].find((word) => word === "zh" || word === "en");
}

function refuse(c: Context): Response | Promise<Response> {
  const preferred = accepts(c, { header: "Accept-Language", supports: ["zh", "en"], default: "en" });
  return c.html(lockedOut(chosenLanguage(c) ?? (preferred === "zh" ? "zh" : "en")), 401);
}

/** Undefined unless the request's cookie opens the workspace that its path names. */
async function pageRequestOf(runtime: Runtime, c: Context): Promise<PageRequest | undefined> {
  const link = await runtime.store.boardLinks.find(getCookie(c, tokenCookie) ?? "");
  if (!link || `${link.workspace}` !== c.req.param("workspace")) return undefined;
  const state = runtime.store.state(link.workspace);
  const stored = await state.get("workspace", "");
  if (!stored) return undefined;
  const language = chosenLanguage(c) ?? languageOf(stored);
  const workspace = { ...stored, roster: stored.roster && { ...stored.roster, language } };
  const format = textFormatter(workspace.roster ? workspace : language);
  const page = Number(/^[1-9]\d{0,5}$/.exec(c.req.query("page") ?? "")?.[0] ?? 1);
  const [root, url] = [`/board/${link.workspace}`, new URL(c.req.url)];
  return { runtime, state, workspace, language, format, say: format.say, root, url, page };
}

function notFound({ say, root }: PageRequest): Page {
  const title = say("没有这一页", "No such page");
  return {
    tab: "",
    title,
    body: html`<h1>${title}</h1><p><a href="${root}">${say("回到看板", "Back to the board")}</a></p>`,
  };
}

/** Reads only the database, and writes nothing: looking at the board is nobody's sign of life. */
export function boardRoutes({ runtime }: ServerContext): Hono {
  const app = new Hono().basePath("/board");
  app.use(async (c, next) => {
    for (const [name, value] of Object.entries(headers)) c.header(name, value);
    await next();
  });
  app.get("/style.css", (c) => c.body(style, 200, { "content-type": "text/css; charset=utf-8" }));
  app.get("/refresh.js", (c) => c.body(refreshScript, 200, { "content-type": "text/javascript; charset=utf-8" }));
  app.get("/icon.svg", (c) => c.body(icon, 200, { "content-type": "image/svg+xml" }));

  // Each workspace's cookie has its own path, so one browser can hold several boards.
  app.get("/", async (c) => {
    const token = c.req.query("token")?.trim() ?? "";
    const link = await runtime.store.boardLinks.find(token);
    if (!link) return refuse(c);
    remember(c, tokenCookie, token, `/board/${link.workspace}`);
    return c.redirect(`/board/${link.workspace}`, 303);
  });

  const serve = (path: string, render: (request: PageRequest, c: Context) => Promise<Page | undefined>): void => {
    app.get(`/:workspace${path}`, async (c) => {
      const request = await pageRequestOf(runtime, c);
      if (!request) return refuse(c);
      if (c.req.query("lang") === request.language) remember(c, languageCookie, request.language, "/board");
      const page = await render(request, c);
      const { parked } = await runtime.store.backlog.load(request.state.workspace);
      const parkedCount = Object.values(parked).reduce((sum, count) => sum + count, 0);
      return c.html(layout(request, page ?? notFound(request), parkedCount), page ? 200 : 404);
    });
  };
  serve("", columnsPage);
  serve("/", columnsPage);
  serve("/tasks", taskListPage);
  serve("/tasks/:number{[0-9]{1,12}}", (request, c) => taskPage(request, Number(c.req.param("number"))));
  serve("/holds", holdsPage);
  serve("/failures", failuresPage);
  serve("/discussions", discussionsPage);
  serve("/discussion", discussionPage);
  serve("/operations", operationsPage);
  serve("/*", async () => undefined);
  return app;
}
