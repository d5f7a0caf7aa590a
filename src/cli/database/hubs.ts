import { UsageError } from "../../server/usage-error.ts";
import type { Store } from "../../store/store.ts";

export async function repoNames(store: Store): Promise<Map<number, string>> {
  return new Map((await store.repos.list()).map(({ id, name }) => [id, name]));
}

export function noRoster(name: string | undefined): UsageError {
  return new UsageError(
    `This database holds no roster${name === undefined ? "" : ` of ${name}`}. Let the server read .github/paidan.yml first, and use its PAIDAN_DATA or DATABASE_URL.`,
  );
}

/** `name` is what --repo gave. */
export function onlyHub<Hub>([hub, another]: Hub[], name: string | undefined): Hub {
  if (another) throw new UsageError("There are several hubs. Name one with --repo <owner/hub>.");
  if (!hub) throw noRoster(name);
  return hub;
}
