import { verify } from "node:crypto";
import { found, HttpError } from "../errors.ts";
import type { Repo } from "../model/repo.ts";
import type { Permission, Role } from "../model/values.ts";
import type { Credential, World } from "../model/world.ts";

/** Checks the signature and the issuer. Its times are left alone, as the sandbox's clock may be a fake one. */
export function verifyJwt({ app }: World, token: string | undefined): void {
  const [header, claims = "", signature = ""] = token?.split(".") ?? [];
  if (!verify("sha256", Buffer.from(`${header}.${claims}`), app.publicKey, Buffer.from(signature, "base64url"))) {
    throw new HttpError(401, "A JSON web token could not be decoded");
  }
  const { iss } = JSON.parse(Buffer.from(claims, "base64url").toString());
  if (![`${app.appId}`, `Iv1.${app.appId}`].includes(String(iss))) throw new HttpError(404, "Integration not found");
}

export function verifyToken(world: World, token: string | undefined): Credential {
  const credential = found(world.tokens.get(found(token, "Requires authentication", 401)), "Bad credentials", 401);
  if (credential.kind !== "installation") return credential;
  const { installation, expiresAt } = credential;
  if (expiresAt <= Date.now() || !world.installations.has(installation.id)) throw new HttpError(401, "Bad credentials");
  if (installation.suspendedAt) throw new HttpError(403, "This installation has been suspended");
  return credential;
}

function isInstalledOn(credential: Credential, repo: Repo): boolean {
  if (credential.kind !== "installation" || repo.installation !== credential.installation) return false;
  return credential.scope?.repository_ids?.includes(repo.id) ?? true;
}

export function canSee(credential: Credential, repo: Repo): boolean {
  if (!repo.isPrivate) return true;
  if (credential.kind === "installation") return isInstalledOn(credential, repo);
  return credential.kind === "workflow" ? credential.repo === repo : repo.grants(credential.user, "read");
}

/** A reader may open an issue or a pull request, comment, review and fork. The acts refuse what needs more. */
const roleToWrite: Partial<Record<Permission, Role>> = {
  administration: "admin",
  issues: "read",
  pull_requests: "read",
  metadata: "none",
};

export function authorize(credential: Credential, repo: Repo, permission: Permission, writes: boolean): void {
  if (credential.kind === "user") {
    if (writes) repo.requireRole(credential.user, roleToWrite[permission] ?? "write");
    return;
  }
  const isInstalled = credential.kind === "installation" && isInstalledOn(credential, repo);
  const granted = isInstalled
    ? (credential.scope?.permissions ?? credential.installation.permissions)[permission]
    : "read";
  if (writes ? granted !== "write" : !granted && permission !== "metadata") {
    const headers = { "x-accepted-github-permissions": `${permission}=${writes ? "write" : "read"}` };
    throw new HttpError(403, "Resource not accessible by integration", { headers });
  }
  if (writes) repo.requireRole(repo.world.bot, "write");
}
