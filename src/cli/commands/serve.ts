import type { Command } from "commander";

// A write that is cut off is found again by its marker, so waiting longer would gain nothing.
const graceMs = 8000;

interface ServeOptions {
  poll?: boolean;
  work?: string;
  trustPrograms?: boolean;
}

export function registerServe(program: Command): void {
  program
    .command("serve")
    .description("run the App: take webhooks, catch up, keep the gate and the records")
    .option("--poll", "work from catch-up alone, with no public URL")
    .option("--work <team-file>", "also run the agents of this team file, with tokens that the server makes itself")
    .option("--trust-programs", "let the team's programs start unwrapped, although they could read the App's key")
    .action(async ({ poll = false, work, trustPrograms = false }: ServeOptions) => {
      (await import("../../server/tune-v8.ts")).tuneV8();
      const settings = (await import("../../server/settings.ts")).readSettings(process.env, { poll });
      const team =
        work === undefined
          ? undefined
          : await (await import("../work/in-server.ts")).ServersTeam.read(work, trustPrograms);
      const service = await (await import("../../server/service.ts")).startService(settings);
      const { log } = service.runtime;
      log.info({ url: service.url, poll }, `paidan is listening on ${service.url}`);
      const stop = async (): Promise<void> => {
        log.info("Stopping");
        setTimeout(() => process.exit(0), graceMs).unref();
        await team?.stop();
        await service.stop();
        process.exit(0);
      };
      process.once("SIGTERM", stop).once("SIGINT", stop);
      await team?.start(service).catch(async (error) => {
        await service.stop();
        throw error;
      });
    });
}
