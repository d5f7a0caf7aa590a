import { generateKeyPairSync, randomBytes } from "node:crypto";
import type { Installation } from "./installation.ts";
import { Lag } from "./lag.ts";
import { type Account, type Permission, type Permissions, type Stamp, toStamp } from "./model.ts";
import { defaultEvents, defaultLimits, defaultPermissions, type Limits, type SandboxOptions } from "./options.ts";
import type { Repo } from "./repo.ts";
import { repoJson, userJson } from "./shapes/accounts.ts";
import { User } from "./user.ts";
import { Webhooks } from "./webhooks.ts";

export interface App {
  readonly appId: number;
  readonly slug: string;
  readonly privateKey: string;
  readonly publicKey: string;
  readonly webhookSecret: string;
  permissions: Permissions;
  events: string[];
  /** What the App's settings show. Deliveries go only where `webhooks.deliverTo` says. */
  webhookUrl: string | undefined;
}

export interface Manifest {
  url: string;
  hook_attributes?: { url: string; active?: boolean };
  default_events?: string[];
  default_permissions?: Permissions;
}

export type Credential =
  | { kind: "installation"; installation: Installation; expiresAt: number }
  | { kind: "workflow"; repo: Repo }
  | { kind: "user"; user: Account };

// An RSA key takes far longer to make than the rest of a sandbox, so one serves the whole process.
let keys: { privateKey: string; publicKey: string } | undefined;

const sentUnasked = ["check_run", "check_suite"];

/** An installation hears an event only if it may read what the event is about. */
const permissionToHear: Record<string, Permission> = {
  check_run: "checks",
  check_suite: "checks",
  issue_comment: "issues",
  issues: "issues",
  merge_group: "merge_queues",
  pull_request: "pull_requests",
  pull_request_review: "pull_requests",
  pull_request_review_comment: "pull_requests",
  push: "contents",
  status: "statuses",
};

/** Everything that one sandbox knows. Names are keyed in lower case, since GitHub ignores their case. */
export class World {
  url = "";
  readonly options: SandboxOptions;
  readonly limits: Limits;
  readonly now: () => number;
  readonly lag: Lag;
  readonly createdAt: Stamp;
  readonly app: App;
  readonly bot: User;
  readonly webhooks: Webhooks;
  readonly users = new Map<string, User>();
  readonly organizations = new Map<string, Account>();
  /** Under their present and their former names. */
  readonly repos = new Map<string, Repo>();
  readonly reposById = new Map<number, Repo>();
  readonly installations = new Map<number, Installation>();
  readonly tokens = new Map<string, Credential>();
  readonly manifests = new Map<string, { manifest: Manifest; expiresAt: number }>();
  private lastId = 1000;

  constructor(options: SandboxOptions) {
    this.options = options;
    this.limits = { ...defaultLimits, ...options.limits };
    this.now = options.now ?? Date.now;
    this.lag = new Lag(this.now, options.lag);
    this.createdAt = this.stamp();
    keys ??= generateKeyPairSync("rsa", {
      modulusLength: 2048,
      privateKeyEncoding: { type: "pkcs1", format: "pem" },
      publicKeyEncoding: { type: "spki", format: "pem" },
    });
    const app = { id: this.nextId(), slug: "paidan" };
    this.app = {
      ...keys,
      appId: app.id,
      slug: app.slug,
      webhookSecret: randomBytes(20).toString("hex"),
      permissions: { ...(options.permissions ?? defaultPermissions) },
      events: [...(options.events ?? defaultEvents)],
      webhookUrl: undefined,
    };
    this.bot = new User(this, `${app.slug}[bot]`, this.nextId(), app);
    this.users.set(this.bot.login, this.bot);
    this.webhooks = new Webhooks(this.app.webhookSecret, options.recordBodies ?? false);
  }

  nextId(): number {
    this.lag.note(++this.lastId);
    return this.lastId;
  }

  stamp(): Stamp {
    return toStamp(this.now());
  }

  /** The user of that name if there is one, else an organisation, made on first mention. */
  owner(login: string): Account {
    const key = login.toLowerCase();
    const known = this.users.get(key) ?? this.organizations.get(key);
    if (known) return known;
    const organization: Account = { id: this.nextId(), login, type: "Organization" };
    this.organizations.set(key, organization);
    return organization;
  }

  issueToken(credential: Credential): string {
    const token = `${credential.kind === "user" ? "ghp" : "ghs"}_${randomBytes(18).toString("hex")}`;
    this.tokens.set(token, credential);
    return token;
  }

  /** Sends a repository's webhook, if the App is there to hear it. */
  announce(repo: Repo, sender: Account, event: string, fields: () => object): void {
    const { installation } = repo;
    if (!installation || installation.suspendedAt) return;
    if (!installation.events.includes(event) && !sentUnasked.includes(event)) return;
    const needed = permissionToHear[event];
    if (needed && !installation.permissions[needed]) return;
    this.webhooks.send(event, () => ({
      repository: repoJson(repo),
      sender: userJson(this, sender),
      installation: { id: installation.id, node_id: `I_${installation.id}` },
      ...fields(),
    }));
  }
}
