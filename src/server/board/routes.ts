import { type Context, Hono } from "hono";
import { getCookie } from "hono/cookie";
import { html } from "hono/html";
import type { Runtime } from "../../engine/runtime.ts";
import { sayIn } from "../../text/markdown.ts";
import { LongPolls } from "../api/long-poll.ts";
import type { ServerContext } from "../context.ts";
import { act } from "./acts.ts";
import { agentsPage } from "./agents.ts";
import { homePage } from "./columns.ts";
import { Diffs } from "./diffs.ts";
import { discussionPage, discussionsPage } from "./discussions.ts";
import { failuresPage } from "./failures.ts";
import { formOf, isOwnForm, maxFormBytes } from "./forms.ts";
import { holdsPage } from "./holds.ts";
import { layout, lockedOut, notice } from "./layout.ts";
import { needsPage } from "./needs.ts";
import { operationsPage } from "./operations.ts";
import type { Page, PageRequest, SignedInRequest } from "./page-request.ts";
import { planPage } from "./plan.ts";
import { plansPage, takePlan } from "./plans.ts";
import { refreshScript } from "./refresh.ts";
import { addSignIn } from "./sign-in.ts";
import { icon, style } from "./style.ts";
import { taskPage } from "./task.ts";
import { taskListPage } from "./task-list.ts";
import { cookies, pageRequestOf, readersRequest, remember, visitorLanguage } from "./visitor.ts";

const headers = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
  "cache-control": "no-store",
};

const taskPath = "/tasks/:number{[0-9]{1,12}}";

async function refuse(c: Context): Promise<Response> {
  return c.html(lockedOut(visitorLanguage(c)), 401);
}

function plainPage({ say, root }: PageRequest, title: string, text = ""): Page {
  const body = html`<h1>${title}</h1><p>${text}</p><p><a href="${root}">${say("回到看板", "Back to the board")}</a></p>`;
  return { tab: "", title, body };
}

async function show(c: Context, request: PageRequest, page: Page | undefined): Promise<Response> {
  const shown = page ?? { ...plainPage(request, request.say("没有这一页", "No such page")), status: 404 as const };
  return c.html(await layout(request, shown), shown.status ?? 200);
}

/** Draws a workspace's first page for nobody, which makes the next drawing quick. */
export async function rehearse(runtime: Runtime, workspace: number): Promise<void> {
  const state = runtime.store.state(workspace);
  const stored = await state.get("workspace", "");
  const request = stored && readersRequest(runtime, state, stored, new URL("http://127.0.0.1/"));
  if (request) await layout(request, await homePage(request));
}

function addPages(app: Hono, { runtime }: ServerContext, diffs: Diffs): void {
  const serve = (path: string, render: (request: PageRequest, c: Context) => Promise<Page | undefined>): void => {
    app.get(`/:workspace${path}`, async (c) => {
      const request = await pageRequestOf(runtime, c);
      if (!request) return refuse(c);
      const workspace = `${request.state.workspace}`;
      if (c.req.query("lang") === request.language) remember(c, cookies.language, request.language, "/board");
      if (!request.isRefresh && getCookie(c, cookies.workspace) !== workspace)
        remember(c, cookies.workspace, workspace, "/board");
      return show(c, request, await render(request, c));
    });
  };
  serve("", homePage);
  serve("/", homePage);
  serve("/needs", needsPage);
  serve("/tasks", taskListPage);
  serve(taskPath, (request, c) => taskPage(request, diffs, Number(c.req.param("number"))));
  serve("/plans", plansPage);
  serve("/plan", planPage);
  serve("/agents", agentsPage);
  serve("/holds", holdsPage);
  serve("/failures", failuresPage);
  serve("/discussions", discussionsPage);
  serve("/discussion", discussionPage);
  serve("/operations", operationsPage);
  serve("/*", async () => undefined);
}

function addActs(app: Hono, context: ServerContext, diffs: Diffs): void {
  const { runtime } = context;
  const waiting = new LongPolls(context);
  /** `handle` gives the address to go on to, or the page to show in place. */
  const take = (
    path: string,
    handle: (request: SignedInRequest, form: URLSearchParams, c: Context) => Promise<string | Page | undefined>,
  ): void => {
    app.post(`/:workspace${path}`, async (c) => {
      const request = await pageRequestOf(runtime, c);
      if (!request) return refuse(c);
      const { say, signedIn } = request;
      const turnAway = (status: 403 | 413, text: string): Promise<Response> =>
        show(c, request, { ...plainPage(request, say("没有执行", "That was not done"), text), status });
      if (!signedIn)
        return turnAway(
          403,
          say(
            "这个浏览器只能查看。请运维用 paidan board --as 生成登录链接。",
            "This browser may only read. Ask your operator for a link from paidan board --as.",
          ),
        );
      const form = await formOf(c);
      if (!form) {
        c.header("connection", "close");
        return turnAway(
          413,
          say(
            `表单超过 ${maxFormBytes} 字节。请返回并删减。`,
            `The form is over ${maxFormBytes} bytes. Go back and send less.`,
          ),
        );
      }
      if (!(await isOwnForm(c, signedIn, form)))
        return turnAway(
          403,
          say(
            "这张表单不是这次登录打开的页面发出的。请重新打开那一页。",
            "The form did not come from a page of this sign-in. Open the page again.",
          ),
        );
      const result = await handle({ ...request, signedIn }, form, c);
      return typeof result === "string" ? c.redirect(result, 303) : show(c, request, result);
    });
  };
  take(taskPath, async (request, form, c) => {
    const task = await request.state.get("task", Number(c.req.param("number")));
    if (!task) return undefined;
    const result = await act(request, waiting, task, form, c.req.raw.signal);
    if (typeof result === "string") return `${request.root}/tasks/${task.number}?act=${result}`;
    return taskPage({ ...request, state: runtime.store.state(request.state.workspace) }, diffs, task.number, result);
  });
  take("/plans", (request, form, c) => takePlan(request, waiting, form, c.req.raw.signal));
  take("/sign-out", async ({ signedIn, root }, _, c) => {
    await runtime.store.signIns.revoke(signedIn.id);
    remember(c, cookies.signIn, "", root, 0);
    return root;
  });
}

/** A GET writes nothing: looking at the board is nobody's act, and nobody's sign of life. */
export function boardRoutes(context: ServerContext): Hono {
  const { runtime } = context;
  const app = new Hono().basePath("/board");
  app.use(async (c, next) => {
    for (const [name, value] of Object.entries(headers)) c.header(name, value);
    await next();
  });
  app.onError((error, c) => {
    runtime.log.error({ path: c.req.path, reason: error.message }, "A request failed");
    const language = visitorLanguage(c);
    const say = sayIn(language);
    const advice = say("请稍后刷新。原因见服务器的日志。", "Reload in a moment. The server's log has the cause.");
    return c.html(
      notice(language, say("服务器暂时无法应答", "The server can't answer just now"), html`<p>${advice}</p>`),
      500,
    );
  });
  app.get("/style.css", (c) => c.body(style, 200, { "content-type": "text/css; charset=utf-8" }));
  app.get("/refresh.js", (c) => c.body(refreshScript, 200, { "content-type": "text/javascript; charset=utf-8" }));
  app.get("/icon.svg", (c) => c.body(icon, 200, { "content-type": "image/svg+xml" }));

  // Each workspace's cookie has its own path, so one browser can hold several boards.
  app.get("/", enter);
  async function enter(c: Context): Promise<Response> {
    const [token, last = ""] = [c.req.query("token")?.trim(), getCookie(c, cookies.workspace)];
    if (token === undefined) return /^\d{1,15}$/.test(last) ? c.redirect(`/board/${last}`, 303) : refuse(c);
    const link = await runtime.store.boardLinks.find(token);
    if (!link) return refuse(c);
    remember(c, cookies.link, token, `/board/${link.workspace}`);
    return c.redirect(`/board/${link.workspace}`, 303);
  }

  const diffs = new Diffs(runtime);
  addSignIn(app, runtime);
  addPages(app, context, diffs);
  addActs(app, context, diffs);
  app.get("/*", (c) => (c.req.path === "/board/" ? enter(c) : refuse(c)));
  return app;
}
