import { randomBytes } from "node:crypto";
import { HttpError } from "../errors.ts";
import type { SandboxOptions } from "../options.ts";
import type { Installation, Repo } from "./repo.ts";
import { Site } from "./site.ts";
import type { Account, Permissions } from "./values.ts";

export interface Manifest {
  url: string;
  hook_attributes?: { url: string; active?: boolean };
  default_events?: string[];
  default_permissions?: Permissions;
}

/** What an installation's token was narrowed to when it was made. */
export interface TokenScope {
  repository_ids?: number[];
  permissions?: Partial<Record<string, "read" | "write">>;
}

export type Credential =
  | { kind: "installation"; installation: Installation; expiresAt: number; scope?: TokenScope }
  | { kind: "workflow"; repo: Repo }
  | { kind: "user"; user: Account };

/** Everything that one sandbox knows. Names are keyed in lower case, since GitHub ignores their case. */
export class World extends Site {
  readonly bot: Account;
  /** Under their present and their former names. */
  readonly repos = new Map<string, Repo>();
  readonly reposById = new Map<number, Repo>();
  readonly installations = new Map<number, Installation>();
  readonly tokens = new Map<string, Credential>();
  readonly manifests = new Map<string, { manifest: Manifest; expiresAt: number }>();

  constructor(options: SandboxOptions, newBot: (world: World, login: string, app: Account["app"]) => Account) {
    super(options);
    const { appId: id, slug } = this.app;
    this.bot = newBot(this, `${slug}[bot]`, { id, slug });
    this.users.set(this.bot.login, this.bot);
  }

  /** Lists a new or a renamed repository. */
  nameRepo(repo: Repo, name: string): void {
    const key = `${repo.owner.login}/${name}`.toLowerCase();
    const holder = this.repos.get(key);
    if (holder !== repo && holder?.fullName.toLowerCase() === key) throw new HttpError(422, `${key} already exists`);
    repo.name = name;
    this.repos.set(key, repo);
    this.reposById.set(repo.id, repo);
  }

  issueToken(credential: Credential): string {
    const token = `${credential.kind === "user" ? "ghp" : "ghs"}_${randomBytes(18).toString("hex")}`;
    this.tokens.set(token, credential);
    return token;
  }
}
