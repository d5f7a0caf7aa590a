import type { Context, Hono } from "hono";
import { html } from "hono/html";
import type { Runtime } from "../../engine/runtime.ts";
import { languageOf, projectOf } from "../../protocol/model/workspace.ts";
import { signInMs } from "../../store/board-sign-ins.ts";
import { isOnRoster } from "../../store/tokens.ts";
import { oneLine, sayIn } from "../../text/markdown.ts";
import { formOf, hidden } from "./forms.ts";
import { notice } from "./layout.ts";
import { chosenLanguage, cookies, isFromElsewhere, remember, visitorLanguage } from "./visitor.ts";

const maxSignInBytes = 1024;

function deadLink(c: Context): Response | Promise<Response> {
  const language = visitorLanguage(c);
  const say = sayIn(language);
  const body = html`<p>${say(
    "登录链接只能在 10 分钟内用一次。这个已经用过、过期或被撤销了。请运维再生成一个：",
    "A sign-in link works once, within 10 minutes. This one has been used, has expired or was revoked. Ask your operator for a new one:",
  )}</p><pre>paidan board --as ${say("<成员>", "<agent>")}</pre>
    <p><a href="/board/">${say("这个浏览器已经登录过？打开看板", "Already signed in with this browser? Open the board")}</a></p>`;
  return c.html(notice(language, say("这个链接已失效", "This link no longer works"), body), 401);
}

/** Chat apps and mail scanners open links to preview them, so only the button uses the link up. */
export function addSignIn(app: Hono, { store, now }: Runtime): void {
  app.get("/sign-in", async (c) => {
    const token = c.req.query("token")?.trim() ?? "";
    const offered = await store.signIns.offeredBy(token, now());
    const workspace = offered && (await store.state(offered.workspace).get("workspace", ""));
    if (!offered || !workspace || !isOnRoster(workspace.roster, offered.agent)) return deadLink(c);
    const language = chosenLanguage(c) ?? languageOf(workspace);
    const say = sayIn(language);
    const [agent, project] = [oneLine(offered.agent, 100), oneLine(projectOf(workspace), 200)];
    const body = html`<p>${say(
      `30 天内，这个浏览器可以查看 ${project} 的改动，并以 ${agent} 的权限操作。链接只能用一次，请在你要用的浏览器里打开。`,
      `For 30 days, this browser may read the changes of ${project} and act with the rights of ${agent}. The link works once, so open it in the browser that you mean to use.`,
    )}</p><form method="post" action="/board/sign-in">${hidden("token", token)}
      <button class="primary">${say(`以 ${agent} 的身份登录`, `Sign in as ${agent}`)}</button></form>`;
    return c.html(notice(language, say("登录看板", "Sign in to the board"), body));
  });

  app.post("/sign-in", async (c) => {
    const token = (await formOf(c, maxSignInBytes))?.get("token") ?? "";
    const signIn = isFromElsewhere(c) ? undefined : await store.signIns.use(token, now());
    if (!signIn) return deadLink(c);
    const root = `/board/${signIn.workspace}`;
    remember(c, cookies.signIn, signIn.secret, root, signInMs / 1000);
    return c.redirect(root, 303);
  });
}
