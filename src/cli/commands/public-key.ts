import { createPublicKey } from "node:crypto";
import type { Command } from "commander";

export function registerPublicKey(program: Command): void {
  program
    .command("public-key")
    .description("print the App's public key, for the Action and for verify")
    .action(async () => {
      const { privateKeyOf, withSavedApp } = await import("../../server/settings.ts");
      const key = createPublicKey(privateKeyOf(withSavedApp(process.env)));
      process.stdout.write(key.export({ type: "spki", format: "pem" }));
    });
}
