import { randomBytes } from "node:crypto";
import { accessSync, constants, existsSync, mkdirSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import { UsageError } from "../../server/usage-error.ts";
import { matching, portUpTo } from "../options.ts";

interface Options {
  org?: string;
  name?: string;
  webhookUrl?: URL;
  poll?: boolean;
  githubUrl?: URL;
  port: number;
}

// GitHub gives the whole flow an hour.
const patienceMs = 3_600_000;

function webAddress(typed: string): URL {
  if (/^https?:\/\//i.test(typed.trim()) && URL.canParse(typed)) return new URL(typed);
  throw new InvalidArgumentError("Expected a URL that starts with https://.");
}

function webhookAddress(url: URL, path: string): string {
  if (/^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/.test(url.hostname)) {
    throw new UsageError(`GitHub can't reach ${url.host}. Give the server's public URL, or use --poll.`);
  }
  return url.pathname === "/" ? new URL(path + url.search, url).href : url.href;
}

function prepare(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    accessSync(folder, constants.W_OK);
  } catch (error) {
    throw new UsageError(`The credentials could not be saved (${(error as Error).message}). Set PAIDAN_DATA.`);
  }
}

async function setup(options: Options): Promise<void> {
  if (!options.webhookUrl && !options.poll) {
    throw new UsageError("Give --webhook-url with the server's public URL, or --poll if it has none.");
  }
  const [settings, saved, { startSetup }, { apiOf, siteOf }, { personalClient }, { webhookPath }] = await Promise.all([
    import("../../server/settings.ts"),
    import("../../server/saved-app.ts"),
    import("../setup/manifest-flow.ts"),
    import("../setup/manifest.ts"),
    import("../setup/client.ts"),
    import("../../server/webhooks.ts"),
  ]);
  const webhookUrl = options.webhookUrl && webhookAddress(options.webhookUrl, webhookPath);
  const apiUrl = options.githubUrl ? apiOf(options.githubUrl.href) : settings.readApiUrl(process.env);
  const folder = settings.dataFolder(process.env);
  const file = saved.savedAppPath(folder);
  if (existsSync(file)) {
    throw new UsageError(
      `${file} already holds an App. Check it with \`paidan doctor\`. To register another, set PAIDAN_DATA to a new folder.`,
    );
  }
  prepare(folder);
  const flow = await startSetup({
    name: options.name ?? `paidan-${randomBytes(3).toString("hex")}`,
    site: siteOf(apiUrl),
    organization: options.org,
    webhookUrl,
    port: options.port,
    github: personalClient(apiUrl),
    save: ({ id, pem, webhook_secret }) =>
      saved.saveApp(folder, {
        appId: id,
        privateKey: pem,
        webhookSecret: (webhookUrl && webhook_secret) || undefined,
        apiUrl,
      }),
    warn: console.error,
  }).catch((error: Error) => {
    throw new UsageError(`Can't listen on --port ${options.port}: ${error.message}`);
  });
  console.log(`Open this in a browser on this machine:\n\n  ${flow.url}\n`);
  const expired = new Promise<undefined>((resolve) => setTimeout(resolve, patienceMs, undefined).unref());
  const app = await Promise.race([flow.registered, expired]);
  await flow.close();
  if (!app) throw new UsageError("No App was registered within an hour. Run `paidan setup` again.");
  const poll = webhookUrl ? "" : " --poll";
  console.log(
    [
      `Registered App ${app.id}.`,
      `  Credentials, for your eyes only: ${file}`,
      `  Public key, to verify the ledger: ${saved.publicKeyPath(folder)}`,
      "",
      "Next:",
      `  1. Install it on the hub and its content repositories: ${app.html_url}/installations/new`,
      "  2. In a clone of the hub: paidan init",
      `  3. paidan serve${poll}`,
      "  4. To check it all: paidan doctor",
    ].join("\n"),
  );
  const overriding = ["APP_ID", "PRIVATE_KEY", "PRIVATE_KEY_PATH", "WEBHOOK_SECRET"].filter(
    (name) => process.env[name],
  );
  if (overriding.length > 0) console.error(`Unset ${overriding.join(", ")} first: the environment wins over the file.`);
}

export function registerSetup(program: Command): void {
  program
    .command("setup")
    .description("register the GitHub App, and save its credentials")
    .option("--webhook-url <url>", "the server's public URL", webAddress)
    .addOption(new Option("--poll", "no webhook: for `paidan serve --poll`").conflicts("webhookUrl"))
    .option(
      "--org <name>",
      "the organisation that owns the repositories (default: your own account)",
      matching(/^@?[\w-]{1,39}$/, "an organisation's login, such as acme"),
    )
    .option("--name <name>", "the App's name, unique on GitHub", matching(/^.{1,34}$/u, "at most 34 characters"))
    .option("--github-url <url>", "a GitHub Enterprise Server (default: from GITHUB_API_URL)", webAddress)
    .option("--port <port>", "for the page, on 127.0.0.1; 0 is any free one", portUpTo(65_535), 0)
    .action(setup);
}
