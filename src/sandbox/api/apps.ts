import { z } from "zod";
import { found, HttpError } from "../errors.ts";
import { toStamp } from "../model/values.ts";
import { appJson, installationJson, profileJson, repoJson } from "../shapes/accounts.ts";
import type { Handlers } from "./exchange.ts";

const TOKEN_LIFE_MS = 3_600_000;
const tokenScope = z
  .object({
    repository_ids: z.array(z.number()).optional(),
    permissions: z.record(z.string(), z.enum(["read", "write"])).optional(),
  })
  .default({});

export const appHandlers: Handlers = {
  "apps/get-authenticated": ({ world }) => ({
    ...appJson(world, world.bot),
    installations_count: world.installations.size,
  }),

  "apps/list-installations": (call) => call.page([...call.world.installations.values()]).map(installationJson),

  "apps/get-installation": (call) => installationJson(found(call.world.installations.get(call.id("installation_id")))),

  "apps/get-repo-installation": ({ repo }) => installationJson(found(repo.installation)),

  "apps/create-installation-access-token": (call) => {
    const installation = found(call.world.installations.get(call.id("installation_id")));
    if (installation.suspendedAt) throw new HttpError(403, "This installation has been suspended");
    const scope = call.body(tokenScope);
    if (scope.repository_ids?.some((id) => ![...installation.repos].some((repo) => repo.id === id)))
      throw new HttpError(422, "A repository does not exist, or the installation has no access to it.");
    const expiresAt = Date.now() + TOKEN_LIFE_MS;
    return call.created({
      token: call.world.issueToken({ kind: "installation", installation, expiresAt, scope }),
      expires_at: toStamp(expiresAt),
      permissions: scope.permissions ?? installation.permissions,
      repository_selection: "selected",
    });
  },

  "apps/get-webhook-config-for-app": ({ world }) => {
    const url = found(world.app.webhookUrl);
    return { url, content_type: "json", insecure_ssl: "0", secret: "********" };
  },

  // The sandbox has one App, so a manifest configures that one and hands out its credentials.
  "apps/create-from-manifest": (call) => {
    const { world } = call;
    const { app, manifests } = world;
    const { manifest, expiresAt } = found(manifests.get(call.param("code")));
    manifests.delete(call.param("code"));
    if (expiresAt < world.now()) throw new HttpError(404, "Not Found");
    const hook = manifest.hook_attributes;
    app.permissions = { metadata: "read", ...manifest.default_permissions };
    app.events = manifest.default_events ?? [];
    app.webhookUrl = hook?.active === false ? undefined : hook?.url;
    return call.created({
      ...appJson(world, world.bot),
      client_secret: "unused-in-the-sandbox",
      webhook_secret: hook ? app.webhookSecret : null,
      pem: app.privateKey,
    });
  },

  "apps/list-repos-accessible-to-installation": (call) => {
    const { credential } = call;
    if (credential?.kind !== "installation")
      throw new HttpError(403, "You must authenticate with an installation token.");
    const repos = [...credential.installation.repos];
    return {
      total_count: repos.length,
      repository_selection: "selected",
      repositories: call.page(repos).map(repoJson),
    };
  },

  "users/get-authenticated": ({ world, credential }) => {
    if (credential?.kind !== "user") throw new HttpError(403, "Resource not accessible by integration");
    return profileJson(world, credential.user);
  },

  "users/get-by-id": (call) => {
    const { world } = call;
    const accounts = [...world.users.values(), ...world.organizations.values()];
    return profileJson(world, found(accounts.find(({ id }) => id === call.id("account_id"))));
  },

  "users/get-by-username": (call) => {
    const { world } = call;
    const login = call.param("username").toLowerCase();
    return profileJson(world, found(world.users.get(login) ?? world.organizations.get(login)));
  },
};
