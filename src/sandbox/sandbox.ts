import { type Files, pushFiles } from "./acts/commits.ts";
import { addRepo } from "./acts/installations.ts";
import { manifestCode } from "./acts/manifests.ts";
import type { ApiServer, Call, Interceptor } from "./api/server.ts";
import { HttpError } from "./errors.ts";
import { InstallationFacade } from "./facades/installation.ts";
import { RepoFacade } from "./facades/repo.ts";
import { User } from "./facades/user.ts";
import type { LagOption } from "./lag.ts";
import type { RepoSettings } from "./model/git-repo.ts";
import type { Installation, Repo } from "./model/repo.ts";
import type { App } from "./model/site.ts";
import type { Manifest, World } from "./model/world.ts";
import type { Webhooks } from "./webhooks.ts";

export interface RepoOptions extends RepoSettings {
  /** The first commit. Default: a README. With null, there is none. */
  files?: Files | null;
  /** Default: the owner's installation, made if there is none. With null, the App is not installed. */
  installation?: Installation | null;
}

/** A running local GitHub. */
export class Sandbox {
  /** The root of its REST API. */
  readonly url: string;
  readonly app: App;
  /** The App's own account. */
  readonly bot: User;
  readonly webhooks: Webhooks;
  /** Every API call, in order of arrival. */
  readonly calls: Call[];
  readonly #world: World;
  readonly #server: ApiServer;

  constructor(world: World, server: ApiServer) {
    this.#world = world;
    this.#server = server;
    this.url = world.url;
    this.app = world.app;
    this.bot = this.user(world.bot.login);
    this.webhooks = world.webhooks;
    this.calls = server.calls;
  }

  /** The environment that points the App at this sandbox. */
  get env(): Record<"APP_ID" | "PRIVATE_KEY" | "WEBHOOK_SECRET" | "GITHUB_API_URL", string> {
    const { appId, privateKey, webhookSecret } = this.app;
    return { APP_ID: `${appId}`, PRIVATE_KEY: privateKey, WEBHOOK_SECRET: webhookSecret, GITHUB_API_URL: this.url };
  }

  /** How many calls the rate limits have refused. */
  get breaches(): number {
    return this.#server.limiter?.breaches ?? 0;
  }

  /** The account with that login, made on first mention. A login that ends in `[bot]` is another App's. */
  user(login: string, options: { id?: number } = {}): User {
    const known = this.#world.users.get(login.toLowerCase());
    return known instanceof User ? known : this.reregister(login, options);
  }

  /** Gives the login to a new account, as when its owner leaves and someone else takes the name. */
  reregister(login: string, { id = this.#world.nextId() }: { id?: number } = {}): User {
    const world = this.#world;
    const slug = /^(.+)\[bot\]$/.exec(login)?.[1];
    const user = new User(world, login, id, slug ? { id: world.nextId(), slug } : undefined);
    world.users.set(login.toLowerCase(), user);
    return user;
  }

  createRepo(fullName: string, options: RepoOptions = {}): RepoFacade {
    const world = this.#world;
    const [, login, name] = /^([\w-]+)\/([\w.-]+)$/.exec(fullName) ?? [];
    if (!login || !name) throw new HttpError(422, `A repository is named owner/name, not "${fullName}"`);
    const repo = new RepoFacade(world, world.owner(login), name, options);
    const { files = { "README.md": `# ${name}\n` } } = options;
    if (files) pushFiles(repo, repo.owner, repo.defaultBranch, files, { message: "Initial commit" });
    for (const { id } of repo.activity) world.lag.forget(id);
    if (options.installation === null) return repo;
    const installation =
      options.installation ?? [...world.installations.values()].find(({ account }) => account === repo.owner);
    if (installation) addRepo(installation, repo);
    else this.install(login, [repo]);
    return repo;
  }

  /** A new installation, which takes these repositories from any other. */
  install(owner: string, repos: Repo[] = []): InstallationFacade {
    return new InstallationFacade(this.#world, this.#world.owner(owner), repos);
  }

  /** What a person does in the browser to register the App. The code works once, within an hour. */
  manifestCode(manifest: Manifest): string {
    return manifestCode(this.#world, manifest);
  }

  /** Shows each call to the interceptor before it takes effect; the first fault given wins. Returns the way to stop. */
  intercept(interceptor: Interceptor): () => void {
    this.#server.interceptors.add(interceptor);
    return () => void this.#server.interceptors.delete(interceptor);
  }

  /** Replaces the lag that is in force. What is turned off catches up at once. */
  setLag(lag: LagOption): void {
    this.#world.lag.set(lag);
  }

  setLatency(milliseconds: number): void {
    this.#server.latencyMs = milliseconds;
  }

  /** Empties the logs of calls and of deliveries. */
  clearLogs(): void {
    this.calls.length = 0;
    this.webhooks.deliveries.length = 0;
  }

  async close(): Promise<void> {
    await this.webhooks.close();
    await this.#server.close();
  }
}
