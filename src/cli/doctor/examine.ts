import { type Credentials, GitHub, type RepoClient } from "../../github/client/client.ts";
import { hasStatus, ifPresent } from "../../github/client/errors.ts";
import { Git } from "../../github/read/git.ts";
import { Budget } from "../../github/write/budget.ts";
import { type Config, type Roster, rosterPath, sameName } from "../../protocol/identity/roster.ts";
import { appsPage, siteOf } from "../setup/manifest.ts";
import { attempt, type Check, type Finding, fault, ok, warning } from "./findings.ts";
import { checkFlows } from "./flows.ts";
import { lackingEvents, lackingPermissions, type Permissions, reportLack } from "./permissions.ts";
import { checkGate, checkLabels, checkLogins, checkRecords } from "./repository.ts";

export interface DoctorRequest {
  /** Only this repository's workspace. */
  repo?: string;
  /** The server is run with --poll, so webhooks don't matter. */
  poll: boolean;
}

interface App {
  id: number;
  slug?: string | null;
  html_url?: string | null;
  owner?: { login?: string; type?: string } | null;
  permissions?: Permissions | null;
  events?: string[] | null;
}

type Installation = Pick<App, "id" | "html_url" | "permissions" | "events"> & { suspended_at?: string | null };

/** The doctor writes nothing, so it needs no record of writes, and no database. */
function emptyBudget(): Budget {
  const nothing = async (): Promise<undefined> => undefined;
  return new Budget({ take: nothing, count: async () => 0, pausedUntil: nothing, pause: nothing }, false, Date.now);
}

class Examination {
  readonly findings: Finding[] = [];
  readonly #git = new Git();
  readonly #installations = new Set<number>();
  readonly #hubs = new Set<number>();
  readonly #settings: string;
  readonly #install: string;

  constructor(
    private readonly github: GitHub,
    private readonly app: App,
    private readonly poll: boolean,
  ) {
    const site = siteOf(github.credentials.apiUrl);
    const owner = app.owner?.type === "Organization" ? app.owner.login : undefined;
    this.#settings = `${appsPage(site, owner)}/${app.slug}`;
    this.#install = `${app.html_url ?? `${site}/apps/${app.slug}`}/installations/new`;
  }

  async note(check: Check, repository: string | undefined, run: () => Promise<Finding[]>): Promise<void> {
    for (const finding of await attempt(check, run)) this.findings.push({ ...finding, repository });
  }

  async permissions(): Promise<Finding[]> {
    const missing = lackingPermissions(this.app.permissions);
    if (missing.length === 0) return [ok("permissions", "The App has all that it needs.")];
    const remedy = `Grant them at ${this.#settings}/permissions, then accept the change in each installation.`;
    return reportLack("permissions", "The App lacks", missing, remedy);
  }

  async events(): Promise<Finding[]> {
    if (this.poll) return [ok("events", "With --poll the server needs no webhooks.")];
    const url = (await ifPresent(this.github.call(0, (rest) => rest.apps.getWebhookConfigForApp())))?.data.url;
    const hasSecret = this.github.credentials.webhookSecret !== undefined;
    if (!url && !hasSecret) return [ok("events", "The App has no webhook. Start it with: paidan serve --poll")];
    const findings: Finding[] = [];
    if (!url) {
      const remedy = `Set one at ${this.#settings}, or use --poll here and for the server.`;
      findings.push(warning("events", "The App has no webhook URL, so every answer waits for a catch-up.", remedy));
    } else if (!hasSecret) {
      const remedy = "Set WEBHOOK_SECRET, or use --poll here and for the server.";
      findings.push(fault("events", "The App sends webhooks, but their secret is not known here.", remedy));
    } else if (!new URL(url).pathname.endsWith("/api/github/webhooks")) {
      const remedy = `Unless a proxy rewrites the path, correct it at ${this.#settings}`;
      findings.push(warning("events", "The webhook URL does not end in /api/github/webhooks.", remedy));
    }
    const subscribe = `Subscribe to them at ${this.#settings}/permissions`;
    if (url) findings.push(...reportLack("events", "The App is not sent", lackingEvents(this.app.events), subscribe));
    return findings.length > 0 ? findings : [ok("events", "The App has a webhook, with every event that it reads.")];
  }

  /** Reports on an installation the first time that it is met. False if it can't be used. */
  #checkInstallation({ id, html_url, suspended_at: suspended, permissions, events }: Installation): boolean {
    if (this.#installations.has(id)) return !suspended;
    this.#installations.add(id);
    const [name, page] = [`Installation ${id}`, html_url ?? this.#install];
    // What the App itself lacks has not been asked for yet, so there is no request to accept.
    const unasked = [...lackingPermissions(this.app.permissions), ...lackingEvents(this.app.events)];
    const missing = [...lackingPermissions(permissions), ...(events && !this.poll ? lackingEvents(events) : [])];
    const pending = missing.filter((each) => !unasked.includes(each));
    const findings = suspended
      ? [fault("installation", `${name} is suspended.`, `Unsuspend it at ${page}`)]
      : reportLack("installation", `${name} has not granted`, pending, `Accept the request at ${page}`);
    this.findings.push(...(findings.length > 0 ? findings : [ok("installation", `${name} is active.`)]));
    return !suspended;
  }

  /** The repository, if the App can work there. If not, that is reported. */
  async #open(check: Check, name: string): Promise<RepoClient | undefined> {
    const [owner = "", repo = ""] = name.split("/");
    const refuse = (message: string, remedy: string): undefined => {
      this.findings.push({ ...fault(check, message, remedy), repository: name });
    };
    const found = await ifPresent(this.github.call(0, (rest) => rest.apps.getRepoInstallation({ owner, repo })));
    if (!found) return refuse("The App is not installed here.", `Check the name, and install it at ${this.#install}`);
    if (!this.#checkInstallation(found.data)) return undefined;
    const installation = found.data.id;
    const { data } = await this.github.call(installation, (rest) => rest.repos.get({ owner, repo }));
    if (data.archived) return refuse("The repository is archived.", "Unarchive it, or take it off the roster.");
    return this.github.repo({ id: data.id, name: data.full_name, installation, defaultBranch: data.default_branch });
  }

  async #namesHub(repo: RepoClient, hub: RepoClient, check: Check): Promise<Finding[]> {
    const [config, { name }] = [await this.#git.config(repo), hub.address];
    if (config.kind === "pointer" && sameName(config.hub, name)) return [ok(check, `It is linked to ${name}.`)];
    const remedy = `Put the one line "hub: ${name}" in its ${rosterPath}, on the default branch.`;
    return [fault(check, `The roster of ${name} lists it, but it does not name that hub.`, remedy)];
  }

  async #enforcement(repo: RepoClient): Promise<void> {
    await this.note("gate", repo.address.name, () => checkGate(repo));
    await this.note("labels", repo.address.name, () => checkLabels(repo));
  }

  async #workspace(hub: RepoClient, roster: Roster): Promise<void> {
    const { id, name, defaultBranch, installation } = hub.address;
    if (this.#hubs.has(id)) return;
    this.#hubs.add(id);
    this.findings.push({ ...ok("roster", `${rosterPath} is valid.`), repository: name });
    await this.note("roster", name, async () => checkFlows(roster));
    await this.note("logins", name, () => checkLogins(hub, roster));
    await this.#enforcement(hub);
    await this.note("records", name, () => checkRecords(hub, roster.records.branch ?? defaultBranch, true));
    for (const listed of roster.repositories.filter((each) => !sameName(each, name))) {
      await this.note("content", listed, async () => {
        const repo = await this.#open("content", listed);
        if (repo) await this.#enforcement(repo);
        return repo ? this.#namesHub(repo, hub, "content") : [];
      });
    }
    const { memory } = roster;
    if (memory === null) return;
    await this.note("memory", memory, async () => {
      const repo = await this.#open("memory", memory);
      if (!repo) return [];
      const consent = repo.address.installation === installation ? [] : await this.#namesHub(repo, hub, "memory");
      return [...consent, ...(await checkRecords(repo, repo.address.defaultBranch, false))];
    });
  }

  async #follow(repo: RepoClient, config: Config): Promise<Finding[]> {
    const { name } = repo.address;
    if (config.kind === "absent") {
      return [fault("roster", `The default branch has no ${rosterPath}.`, "In a clone, run paidan init, and push.")];
    }
    if (config.kind === "broken") {
      const message = `${rosterPath}:${config.fault.line}: ${config.fault.cause}`;
      return [fault("roster", message, "Mend that line. Until then every gate fails.")];
    }
    if (config.kind === "roster") return this.#workspace(repo, config.roster).then(() => []);
    const hub = await this.#open("installation", config.hub);
    const theirs = hub && (await this.#git.config(hub));
    if (!hub || theirs?.kind !== "roster") {
      const remedy = `Correct the name in ${rosterPath}, or run: paidan doctor --repo ${config.hub}`;
      return [fault("content", `It names the hub ${config.hub}, where no valid roster can be read.`, remedy)];
    }
    await this.#workspace(hub, theirs.roster);
    if ([...theirs.roster.repositories, theirs.roster.memory ?? ""].some((each) => sameName(each, name))) return [];
    const remedy = `Add ${name} under repositories in the hub's ${rosterPath}.`;
    return [fault("content", `It names the hub ${config.hub}, whose roster does not list it.`, remedy)];
  }

  async repository(name: string): Promise<Finding[]> {
    const repo = await this.#open("installation", name);
    return repo ? this.#follow(repo, await this.#git.config(repo)) : [];
  }

  async everyRepository(): Promise<Finding[]> {
    const { github } = this;
    const installations = await allPages(
      async (page) => (await github.call(0, (rest) => rest.apps.listInstallations(page))).data,
    );
    if (installations.length === 0) {
      return [fault("installation", "The App is not installed anywhere.", `Install it at ${this.#install}`)];
    }
    let configured = false;
    for (const { id: installation } of installations.filter((each) => this.#checkInstallation(each))) {
      const listed = await allPages(
        async (page) =>
          (await github.call(installation, (rest) => rest.apps.listReposAccessibleToInstallation(page))).data
            .repositories,
      );
      for (const { id, full_name: name, default_branch: defaultBranch } of listed.filter((it) => !it.archived)) {
        await this.note("roster", name, async () => {
          const repo = github.repo({ id, name, installation, defaultBranch });
          const config = await this.#git.config(repo);
          if (config.kind === "absent") return [];
          configured = true;
          return this.#follow(repo, config);
        });
      }
    }
    const remedy = `In a clone of the hub, run paidan init, and push. Check that it is selected at ${this.#install}`;
    return configured ? [] : [fault("roster", `No repository in the App's reach has a ${rosterPath}.`, remedy)];
  }
}

async function allPages<Item>(read: (page: { page: number; per_page: number }) => Promise<Item[]>): Promise<Item[]> {
  const items: Item[] = [];
  for (let page = 1; items.length === (page - 1) * 100; page++) items.push(...(await read({ page, per_page: 100 })));
  return items;
}

/** Checks everything between the credentials and an enforced gate. It only reads. */
export async function examine(credentials: Credentials, { repo, poll }: DoctorRequest): Promise<Finding[]> {
  const github = new GitHub(credentials, emptyBudget(), Date.now);
  let app: App;
  try {
    app = (await github.call(0, (rest) => rest.apps.getAuthenticated())).data as App;
    if (app?.id !== credentials.appId) throw new Error("the answer is not this App's");
  } catch (error) {
    const remedy = hasStatus(error, 401, 404)
      ? "Check that APP_ID and the private key are of the same App, that the key is not revoked, and this machine's clock."
      : "Check GITHUB_API_URL and the network. On Enterprise Server the URL ends in /api/v3.";
    const message = `${credentials.apiUrl} did not accept App ${credentials.appId}: ${(error as Error).message}`;
    return [fault("credentials", message, remedy)];
  }
  const exam = new Examination(github, app, poll);
  exam.findings.push(ok("credentials", `GitHub knows this key as App ${app.id}, ${app.slug}.`));
  await exam.note("permissions", undefined, () => exam.permissions());
  await exam.note("events", undefined, () => exam.events());
  await exam.note("installation", repo, () => (repo ? exam.repository(repo) : exam.everyRepository()));
  return exam.findings;
}
