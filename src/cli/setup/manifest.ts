import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";

const manifestSchema = z.strictObject({
  description: z.string(),
  public: z.boolean(),
  default_permissions: z.record(z.string(), z.enum(["read", "write"])),
  default_events: z.array(z.string()),
});

export type Manifest = z.infer<typeof manifestSchema>;

export function readManifest(): Manifest {
  return manifestSchema.parse(parse(readFileSync(new URL("../../../app.yml", import.meta.url), "utf8")));
}

export interface Registration {
  name: string;
  /** GitHub's web address. */
  site: string;
  organization?: string;
  /** Absent when polling. */
  webhookUrl?: string;
}

export function manifestFor({ name, site, organization = "", webhookUrl }: Registration, redirectUrl: string): object {
  const { default_events, ...common } = readManifest();
  // GitHub refuses events without a webhook, and a webhook without a URL even if it is inactive.
  const hook = webhookUrl && { hook_attributes: { url: webhookUrl, active: true }, default_events };
  return { ...common, ...hook, name, url: `${site}/${organization}`, redirect_url: redirectUrl };
}

/** The page that lists an account's Apps. */
export function appsPage(site: string, organization?: string): string {
  return `${site}${organization ? `/organizations/${organization}` : ""}/settings/apps`;
}

/** Enterprise Server keeps its API under a path. GitHub.com and its regional clouds keep it on a host of its own. */
export function apiOf(site: string): string {
  const { hostname, origin } = new URL(site);
  const host = hostname.replace(/^(www|api)\./, "");
  return host === "github.com" || host.endsWith(".ghe.com") ? `https://api.${host}` : `${origin}/api/v3`;
}

export function siteOf(apiUrl: string): string {
  const { origin, pathname } = new URL(apiUrl);
  return pathname === "/" ? origin.replace("://api.", "://") : origin;
}
