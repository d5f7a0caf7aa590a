import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { html } from "hono/html";
import { z } from "zod";
import { addRepo } from "../acts/installations.ts";
import { manifestCode } from "../acts/manifests.ts";
import { InstallationFacade } from "../facades/installation.ts";
import type { World } from "../model/world.ts";

type Html = ReturnType<typeof html>;
type Answer = { status: number; title: string; body?: Html } | { location: string };

const manifestSchema = z.object({
  name: z.string().max(34).optional(),
  url: z.url(),
  redirect_url: z.url({ protocol: /^https?$/ }),
  hook_attributes: z.object({ url: z.url(), active: z.boolean().optional() }).optional(),
  default_events: z.array(z.string()).optional(),
  default_permissions: z.record(z.string(), z.enum(["read", "write"])).optional(),
});

function manifestIn(typed: string): z.infer<typeof manifestSchema> | undefined {
  try {
    return manifestSchema.parse(JSON.parse(typed));
  } catch {
    return undefined;
  }
}

/** The first post asks the person to confirm, and the second sends the browser back with a code. */
function register(world: World, url: URL, form: URLSearchParams): Answer {
  const typed = form.get("manifest") ?? "";
  const manifest = manifestIn(typed);
  if (!manifest) return { status: 422, title: "The manifest is not valid" };
  if (!form.has("confirm")) {
    const body = html`<form method="post">
      <input type="hidden" name="manifest" value="${typed}" /><button name="confirm">Create GitHub App</button></form>`;
    return { status: 200, title: `Register ${manifest.name ?? "an App"}`, body };
  }
  const back = new URL(manifest.redirect_url);
  back.searchParams.set("code", manifestCode(world, manifest));
  for (const state of url.searchParams.getAll("state")) back.searchParams.set("state", state);
  return { location: back.href };
}

/** Installs the App on every repository that lacks it. */
function install(world: World, isConfirmed: boolean): Answer {
  const repos = [...world.reposById.values()].filter(({ installation }) => !installation);
  const list = html`<ul>${repos.map(({ fullName }) => html`<li>${fullName}</li>`)}</ul>`;
  if (!isConfirmed)
    return {
      status: 200,
      title: "Install the App",
      body: html`${list}<form method="post"><button>Install</button></form>`,
    };
  for (const repo of repos) {
    const installation = [...world.installations.values()].find(({ account }) => account === repo.owner);
    if (installation) addRepo(installation, repo);
    else new InstallationFacade(world, repo.owner, [repo]);
  }
  return { status: 200, title: "The App is installed", body: list };
}

/** The web pages on which a person registers the App from a manifest and installs it. False for any other request. */
export async function serveAppPage(world: World, request: IncomingMessage, response: ServerResponse): Promise<boolean> {
  const [url, isPost] = [new URL(world.url + request.url), request.method === "POST"];
  let answer: Answer;
  if (isPost && /^(\/organizations\/[\w-]+)?\/settings\/apps\/new$/.test(url.pathname))
    answer = register(world, url, new URLSearchParams(await text(request)));
  else if (url.pathname === `/apps/${world.app.slug}/installations/new`) answer = install(world, isPost);
  else return false;
  if ("location" in answer) {
    response.writeHead(302, answer).end();
  } else {
    const { status, title, body } = answer;
    const page = await html`<!doctype html><html lang="en"><title>${title}</title><h1>${title}</h1>${body}</html>`;
    response.writeHead(status, { "content-type": "text/html; charset=utf-8" }).end(`${page}`);
  }
  return true;
}
