import { ownCluster } from "./database.ts";

/** Vitest's global setup for the PostgreSQL tier: a cluster for the length of the run, unless one is given. */
export default async function setup() {
  if (process.env.PAIDAN_TEST_DATABASE_URL) return undefined;
  const cluster = await ownCluster();
  process.env.PAIDAN_TEST_DATABASE_URL = cluster.url;
  return cluster.remove;
}
