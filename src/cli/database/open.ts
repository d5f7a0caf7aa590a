import { UsageError } from "../../server/usage-error.ts";
import type { Store } from "../../store/store.ts";

export const databaseHelp = "\nRun it with the server's PAIDAN_DATA or DATABASE_URL. Exit codes: 0 done; 1 not done.";

/** Opens the server's database for one command. The server may be running. */
export async function withStore<Result>(work: (store: Store) => Promise<Result>): Promise<Result> {
  const [{ readStoreLocation }, { openStore }] = await Promise.all([
    import("../../server/settings.ts"),
    import("../../store/store.ts"),
  ]);
  const store = await openStore(readStoreLocation(process.env)).catch((error: Error) => {
    throw new UsageError(`The database in PAIDAN_DATA or DATABASE_URL can't be opened: ${error.message}`);
  });
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}
