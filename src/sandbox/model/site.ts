import { generateKeyPairSync, randomBytes } from "node:crypto";
import { Lag } from "../lag.ts";
import { defaultEvents, defaultLimits, defaultPermissions, type Limits, type SandboxOptions } from "../options.ts";
import { Webhooks } from "../webhooks.ts";
import { type Account, type Permissions, type Stamp, toStamp } from "./values.ts";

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

// An RSA key takes far longer to make than the rest of a sandbox, so one serves the whole process.
let keys: { privateKey: string; publicKey: string } | undefined;

/** What every part of a sandbox shares: its address, clock, ids, accounts and App. It knows no repository. */
export abstract class Site {
  url = "";
  readonly limits: Limits;
  readonly now: () => number;
  readonly lag: Lag;
  readonly createdAt: Stamp;
  readonly app: App;
  abstract readonly bot: Account;
  readonly webhooks: Webhooks;
  readonly users = new Map<string, Account>();
  readonly organizations = new Map<string, Account>();
  private lastId = 1000;

  constructor(readonly options: SandboxOptions) {
    this.limits = { ...defaultLimits, ...options.limits };
    this.now = options.now ?? Date.now;
    this.lag = new Lag(this.now, options.lag);
    this.createdAt = this.stamp();
    keys ??= generateKeyPairSync("rsa", {
      modulusLength: 2048,
      privateKeyEncoding: { type: "pkcs1", format: "pem" },
      publicKeyEncoding: { type: "spki", format: "pem" },
    });
    this.app = {
      ...keys,
      appId: this.nextId(),
      slug: "paidan",
      webhookSecret: randomBytes(20).toString("hex"),
      permissions: { ...(options.permissions ?? defaultPermissions) },
      events: [...(options.events ?? defaultEvents)],
      webhookUrl: undefined,
    };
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
}
