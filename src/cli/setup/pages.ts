import { html } from "hono/html";
import type { RegisteredApp } from "./conversion.ts";
import { appsPage, manifestFor, type Registration } from "./manifest.ts";

type Html = ReturnType<typeof html>;

function page(title: string, body: Html): Html {
  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width" />
      <meta name="color-scheme" content="light dark" />
      <link rel="icon" href="data:," />
      <title>${title} - paidan setup</title>
      <body style="font: 1rem/1.6 system-ui; max-width: 36rem; margin: 4rem auto; padding: 0 1rem; overflow-wrap: anywhere">
        <main>
          <h1>${title}</h1>
          ${body}
        </main>
      </body>
    </html>`;
}

export function wrongLinkPage(): Html {
  return page("Wrong link", html`<p>Open the whole link that <code>paidan setup</code> printed.</p>`);
}

export function startPage(request: Registration, origin: string, state: string): Html {
  const { name, site, organization, webhookUrl } = request;
  return page(
    "Register paidan",
    html`<p>
        This makes a private App named <b>${name}</b> for ${organization ?? "your personal account"} on ${site}. It can be
        installed on that account alone. ${webhookUrl ? `Its webhooks go to ${webhookUrl}.` : "It has no webhook."}
      </p>
      <form method="post" action="${appsPage(site, organization)}/new?state=${state}">
        <input type="hidden" name="manifest" value="${JSON.stringify(manifestFor(request, `${origin}/registered`))}" />
        <button style="font: inherit" autofocus>Continue on GitHub</button>
      </form>`,
  );
}

function nameOf({ id, name }: RegisteredApp): Html {
  return html`<b>${name}</b> (App ${id})`;
}

export function registeredPage({ webhookUrl }: Registration, app: RegisteredApp): Html {
  return page(
    "The App is registered",
    html`<p>The credentials of ${nameOf(app)} are saved, and <code>paidan setup</code> has ended. Your terminal shows these steps too.</p>
      <ol>
        <li>
          <a href="${app.html_url}/installations/new" target="_blank" rel="noreferrer">Install it</a> on the hub and its
          content repositories. That opens a new tab; come back to this one afterwards.
        </li>
        <li>In a clone of the hub, run <code>paidan init</code>.</li>
        <li>Start the server with <code>paidan serve${webhookUrl ? "" : " --poll"}</code>.</li>
        <li>Check it all with <code>paidan doctor</code>.</li>
      </ol>`,
  );
}

/** `retry` is absent when the code can't work a second time. */
export function unfinishedPage(request: Registration, cause: string, links: { retry?: string; start: string }): Html {
  const apps = html`<a href="${appsPage(request.site, request.organization)}" target="_blank" rel="noreferrer">your Apps on GitHub</a>`;
  return page(
    "Not finished",
    html`<p>${cause}</p>
      ${links.retry && html`<p><a href="${links.retry}">Try again</a>, or reload the page, within an hour of registering.</p>`}
      <p>
        ${links.retry ? "If that does not help, delete" : "Delete"} the new App from ${apps}, if it is there, and
        <a href="${links.start}">start again</a>.
      </p>`,
  );
}

export function surplusPage({ site, organization }: Registration, saved: RegisteredApp): Html {
  return page(
    "Another App was saved",
    html`<p>Two registrations were under way, and ${nameOf(saved)} was finished first. paidan uses that one.</p>
      <p>The App from this tab was not saved. Delete it from <a href="${appsPage(site, organization)}">your Apps on GitHub</a>.</p>`,
  );
}
