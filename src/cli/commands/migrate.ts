import type { Command } from "commander";
import { UsageError } from "../../server/usage-error.ts";

async function migrate(): Promise<void> {
  const [{ dataFolder, readStoreLocation }, { moveToPostgres }] = await Promise.all([
    import("../../server/settings.ts"),
    import("../database/move-to-postgres.ts"),
  ]);
  const [folder, target] = [dataFolder(process.env), readStoreLocation(process.env)];
  if (!("url" in target)) throw new UsageError("DATABASE_URL is not set: expected the empty database to move to.");
  const moved = await moveToPostgres(folder, target.url).catch((error: Error) => {
    throw new UsageError(error.message, { cause: error });
  });
  const rows = Object.values(moved).reduce((sum, count) => sum + count, 0);
  console.log(
    `Moved ${folder} to PostgreSQL. Rows: ${rows}. Ledger events: ${moved.ledger}. Tokens: ${moved.tokens}.\n` +
      "Start the servers with DATABASE_URL. The agents' tokens work as before.",
  );
}

export function registerMigrate(program: Command): void {
  program
    .command("migrate")
    .description("move the SQLite database in PAIDAN_DATA to the empty PostgreSQL one in DATABASE_URL")
    .addHelpText("after", "\nStop the server first. Exit codes: 0 all was moved; 1 nothing was.")
    .action(migrate);
}
