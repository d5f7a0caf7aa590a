import { json } from "node:stream/consumers";
import { LRUCache } from "lru-cache";
import { pino } from "pino";
import { Probot, ProbotOctokit } from "probot";
import { Pushes } from "../webhooks/pushes.ts";
import type { Budget, Priority } from "../write/budget.ts";
import { Caches } from "./caches.ts";
import { Blocked, hasStatus, rateLimitEnd, unlessStatus } from "./errors.ts";
import { conditionalFetch, confinedFetch, type Fetch, graphqlUrl } from "./fetches.ts";
import { LagTolerance, patienceMs } from "./lag-tolerance.ts";

export type Rest = ProbotOctokit["rest"];
export type Where = { owner: string; repo: string };
type RestRequest<Data> = (rest: Rest, where: Where) => Promise<{ data: Data }>;
export type Page = { per_page: number; page: number };
type Listed<Item> = { data: Item[]; headers: { link?: string } };
type PageRequest<Item> = (rest: Rest, where: Where & Page) => Promise<Listed<Item>>;

export const perPage = 100;

/** A full page that is unchanged is answered with its old links, although a next page may have appeared. */
export function hasNextPage({ data, headers }: Listed<unknown>): boolean {
  return headers.link?.includes('rel="next"') || data.length === perPage;
}

export interface Credentials {
  appId: number;
  privateKey: string;
  /** Absent when polling. */
  webhookSecret?: string;
  apiUrl: string;
}

export interface RepoAddress {
  id: number;
  name: string;
  installation: number;
  defaultBranch: string;
  active?: boolean;
}

/** Octokit's own parser looks at every value for big integers, which takes many times as long as `JSON.parse`. */
function plainJson(octokit: Pick<ProbotOctokit, "hook">): void {
  octokit.hook.wrap("request", async (request, options) => {
    // In place: the hooks inside this one are already bound to this object.
    options.request = { ...options.request, parseSuccessResponseBody: false };
    const response = await request(options);
    return response.data ? { ...response, data: await json(response.data) } : response;
  });
}

export class GitHub {
  /** Tells this holder of tokens from every other. */
  readonly id = crypto.randomUUID();
  readonly probot: Probot;
  /** For a call that brings its own ETag. Others go through a cache of recent answers. */
  readonly fetch: Fetch;
  readonly tolerance: LagTolerance;
  readonly pushes: Pushes;
  readonly caches = new Caches();
  // A client takes some 30 KB and is quick to make again. Probot keeps the tokens.
  readonly #clients = new LRUCache<number, Promise<ProbotOctokit>>({ max: 100 });
  // Probot's own cache goes by the machine's clock, and would keep an expired token if that were set back.
  readonly #tokens = new LRUCache<string, string>({ max: 15_000, ttl: 59 * 60_000 });
  readonly #stop = new AbortController();
  /** Whether any webhook has reached this process. Until one has, none can be counted on. */
  hearsWebhooks = false;
  #bot?: string;

  constructor(
    readonly credentials: Credentials,
    readonly budget: Budget,
    readonly now: () => number,
    watch: (send: Fetch) => Fetch = (send) => send,
  ) {
    this.fetch = watch(confinedFetch(credentials.apiUrl, this.#stop.signal));
    this.tolerance = new LagTolerance(now);
    this.pushes = new Pushes(now);
    this.probot = new Probot({
      appId: credentials.appId,
      privateKey: credentials.privateKey,
      // Probot would fall back on a well-known secret.
      secret: credentials.webhookSecret ?? crypto.randomUUID(),
      baseUrl: credentials.apiUrl,
      request: { fetch: conditionalFetch(this.fetch) },
      // Probot's client resends POSTs, and spaces the comments of all installations three seconds apart.
      Octokit: ProbotOctokit.plugin(plainJson).defaults((options: { auth?: object }) => ({
        ...options,
        auth: { ...options.auth, cache: this.#tokens },
        retry: { enabled: false },
        throttle: { enabled: false },
      })),
      // Probot logs whole payloads with its errors, and a payload may hold a secret.
      log: pino({ level: "silent" }),
    });
  }

  // Never call a client's own `auth`: it asks api.github.com for the token, whatever the base URL.
  #client(installation: number): Promise<ProbotOctokit> {
    const client = this.#clients.get(installation) ?? this.probot.auth(installation || undefined);
    this.#clients.set(installation, client);
    return client;
  }

  /** Calls GitHub as an installation or, with 0, as the App itself. */
  async call<Result>(installation: number, request: (rest: Rest) => Promise<Result>): Promise<Result> {
    await this.budget.checkPause(installation);
    try {
      return await request((await this.#client(installation)).rest);
    } catch (error) {
      if (hasStatus(error, 401)) this.#tokens.delete(`${installation}`);
      const until = rateLimitEnd(error, this.now());
      if (until === undefined) throw error;
      return this.budget.pause(installation, until);
    }
  }

  /** GraphQL's answer as it came, with its errors. It has a quota of its own, so running out pauses nothing else. */
  async graphql(installation: number, query: string, variables: object): Promise<unknown> {
    await this.budget.checkPause(installation);
    const url = graphqlUrl(this.credentials.apiUrl);
    return (await (await this.#client(installation)).request({ method: "POST", url, data: { query, variables } })).data;
  }

  /** The login that the App writes from. */
  async botLogin(): Promise<string> {
    this.#bot ??= `${(await this.call(0, (rest) => rest.apps.getAuthenticated())).data?.slug}[bot]`;
    return this.#bot;
  }

  get knownBotLogin(): string | undefined {
    return this.#bot;
  }

  /** `fence` is asked before every write, and throws if this process may no longer write. */
  repo(address: RepoAddress, fence?: () => void | Promise<void>): RepoClient {
    return new RepoClient(this, address, fence);
  }

  /** Refuses every later call. */
  stop(): void {
    this.#stop.abort(new Error("The server is stopping."));
  }
}

export class RepoClient {
  readonly where: Where;

  constructor(
    readonly github: GitHub,
    readonly address: RepoAddress,
    private readonly fence?: () => void | Promise<void>,
  ) {
    const [owner = "", repo = ""] = address.name.split("/");
    this.where = { owner, repo };
  }

  #call<Result>(request: (rest: Rest) => Promise<Result>): Promise<Result> {
    if (this.address.active === false) {
      throw new Blocked(`${this.address.name} is archived, or the App is suspended or no longer installed there.`);
    }
    return this.github.call(this.address.installation, request);
  }

  async read<Data>(request: RestRequest<Data>): Promise<Data> {
    return (await this.#call((rest) => request(rest, this.where))).data;
  }

  /**
   * Undefined if the thing is gone. A 410 proves that. What exists can answer 404 for a moment, so until that has
   * lasted a few seconds the work in hand is put off. `what` names the thing within this repository.
   */
  unlessGone<Result>(what: string, reading: Promise<Result>): Promise<Result | undefined> {
    return this.github.tolerance.unlessMissing(`${what} of ${this.address.name} is missing`, reading, (error) => {
      if (hasStatus(error, 410)) return 0;
      return hasStatus(error, 404) ? patienceMs.absence : undefined;
    });
  }

  /** Like `unlessGone`, for what this App may never be shown. Until it has been, asking twice is all the patience. */
  async ifOffered<Result>(
    feature: string,
    request: () => Promise<Result>,
    what = feature,
  ): Promise<Result | undefined> {
    const name = `${this.address.id} ${feature}`;
    if (this.github.caches.offered.get(name)) return this.unlessGone(what, unlessStatus(request(), 403));
    const result = (await unlessStatus(request(), 403, 404)) ?? (await unlessStatus(request(), 403, 404));
    if (result !== undefined) this.github.caches.offered.set(name, true);
    return result;
  }

  /** Reads page after page, until the last. */
  async list<Item>(request: PageRequest<Item>): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; ; page++) {
      const listed = await this.#call((rest) => request(rest, { ...this.where, per_page: perPage, page }));
      items.push(...listed.data);
      if (!hasNextPage(listed)) return items;
    }
  }

  /** `beforeSending` runs once the budget has allowed the write, to store that it is under way. */
  async write<Data>(
    priority: Priority,
    request: RestRequest<Data>,
    beforeSending?: () => Promise<void>,
  ): Promise<Data> {
    const { data } = await this.#call(async (rest) => {
      await this.github.budget.spend(this.address.installation, priority);
      await beforeSending?.();
      await this.fence?.();
      return request(rest, this.where);
    });
    return data;
  }
}
