import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Roster } from "../../protocol/identity/roster.ts";
import { UsageError } from "../../server/usage-error.ts";
import { type PresetName, presetNames } from "../init/presets.ts";
import { matching } from "../options.ts";

interface Options {
  apply?: boolean;
  repo?: string;
  hub?: string;
  appId?: string;
  controller?: string;
  language: "zh" | "en";
  preset?: PresetName;
}

/** Takes `owner/name`, or any address that a repository is cloned from. */
function nameIn(address: string): string | undefined {
  return /(?:^|^[^/]+:|^\w+:\/\/[^/]+\/)([\w-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(address.trim())?.[1];
}

export function repositoryName(typed: string): string {
  const name = nameIn(typed);
  if (name === undefined) throw new InvalidArgumentError("Expected owner/repository.");
  return name;
}

function askGit(folder: string, ...question: string[]): string | undefined {
  try {
    return execFileSync("git", question, { cwd: folder, encoding: "utf8", stdio: "pipe" }).trim();
  } catch {
    return undefined;
  }
}

async function writeConfig(root: string, options: Options): Promise<{ isNew: boolean; roster?: Roster }> {
  const [{ rosterPath }, { readConfig }, { pointerText, rosterText }, { decodeText }] = await Promise.all([
    import("../../protocol/identity/roster.ts"),
    import("../../syntax/roster-file.ts"),
    import("../init/roster.ts"),
    import("../../text/decode.ts"),
  ]);
  const path = join(root, rosterPath);
  const isKept = existsSync(path);
  const fresh = options.hub ? pointerText(options.hub) : rosterText(options);
  let text: string | undefined = fresh;
  try {
    mkdirSync(dirname(path), { recursive: true });
    if (isKept) text = decodeText(readFileSync(path));
    else writeFileSync(path, fresh, { flag: "wx" });
  } catch (error) {
    throw new UsageError(`Can't use ${path}: ${(error as Error).message}`);
  }
  if (text === undefined) throw new UsageError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  const config = readConfig(text);
  if (config.kind === "broken") throw new UsageError(`${path}:${config.fault.line}: ${config.fault.cause}`);
  const first = options.hub ? `List this repository in the roster of ${options.hub}` : "Put your agents' logins in it";
  console.error(
    isKept
      ? `Kept ${path}, which is valid.`
      : `Wrote ${path}.\n${first}, then commit it and push to the default branch.`,
  );
  return { isNew: !isKept, roster: config.kind === "roster" ? config.roster : undefined };
}

async function writeFiles(root: string, options: Options): Promise<void> {
  const { isNew, roster } = await writeConfig(root, options);
  if (options.hub) return;
  const [{ copyBifrostScript }, { writeExamplePlan }, { writeTeamFile }] = await Promise.all([
    import("../init/bifrost-script.ts"),
    import("../init/example-plan.ts"),
    import("../init/team-file.ts"),
  ]);
  copyBifrostScript(root);
  if (options.preset && isNew) writeExamplePlan(root, options.preset, options.language);
  else if (options.preset) console.error("The preset was not applied. To see it, run this in an empty folder.");
  const aboutTeam = roster && writeTeamFile(root, roster, process.env);
  if (aboutTeam) console.error(aboutTeam);
}

async function apply(name: string, appId: number, apiUrl: string, token: string): Promise<void> {
  const [{ applyRuleset, createLabels, whyUnready }, { personalClient }, { httpFailure }] = await Promise.all([
    import("../init/repository.ts"),
    import("../setup/client.ts"),
    import("../../github/client/errors.ts"),
  ]);
  const [owner = "", repo = ""] = name.split("/");
  const [github, where] = [personalClient(apiUrl, token), { owner, repo }];
  const remedies: Record<number, string> = {
    401: "Check GITHUB_TOKEN.",
    403: "The token needs write access to Administration and Issues. A private repository has rulesets only on a paid plan.",
    404: "Check the repository's name, and that the token can see it.",
    422: `Check that App ${appId} is installed on the repository.`,
  };
  const explain = (error: Error): never => {
    const remedy = remedies[httpFailure(error)?.status ?? 0] ?? `Check that ${apiUrl} answers, and run this again.`;
    throw new UsageError(`Could not set up ${name}: ${error.message}\n${remedy}`);
  };
  const { data } = await github.rest.repos.get(where).catch(explain);
  if (data.permissions?.admin === false) throw new UsageError(`GITHUB_TOKEN must belong to an admin of ${name}.`);
  const made = await createLabels(github, where).catch(explain);
  if (made.length > 0) console.error(`Created the labels ${made.join(", ")}.`);
  const unready = await whyUnready(github, where).catch(explain);
  const { created, active } = await applyRuleset(github, where, appId, unready === undefined).catch(explain);
  console.error(`${created ? "Created" : "Updated"} the ruleset "paidan" in ${name}.`);
  if (unready !== undefined) {
    throw new UsageError(
      `${unready}.\n${active ? "The ruleset is on, so nothing can merge" : "The ruleset is switched off, or it would block your push"}. ` +
        "Push the file, then run `paidan init --apply` again.",
    );
  }
  console.error(`${data.default_branch} now requires the check from App ${appId}. Next: paidan doctor`);
}

async function init(folder: string, options: Options): Promise<void> {
  if (!existsSync(folder)) throw new UsageError(`There is no folder ${folder}. Name a clone of the repository.`);
  const [{ readApiUrl, readAppId, withSavedApp }, { rulesetFor }] = await Promise.all([
    import("../../server/settings.ts"),
    import("../init/repository.ts"),
  ]);
  await writeFiles(askGit(folder, "rev-parse", "--show-toplevel") ?? folder, options);
  const env = withSavedApp({ ...process.env, APP_ID: options.appId ?? process.env.APP_ID });
  if (!env.APP_ID && !options.apply) {
    console.error("The ruleset needs the App's id. Run `paidan setup` or give --app-id, then run this again.");
    return;
  }
  const appId = readAppId(env);
  if (!options.apply) {
    console.log(JSON.stringify(rulesetFor(appId), null, 2));
    console.error("Once the file is pushed, `paidan init --apply` creates this ruleset and the labels.");
    return;
  }
  const name = options.repo ?? nameIn(askGit(folder, "remote", "get-url", "origin") ?? "");
  if (!name) throw new UsageError("This folder has no origin on GitHub. Give --repo owner/repository.");
  const token = process.env.GITHUB_TOKEN?.trim() || process.env.GH_TOKEN?.trim();
  if (!token) throw new UsageError(`--apply needs the token of an admin of ${name} in GITHUB_TOKEN.`);
  await apply(name, appId, readApiUrl(env), token);
}

export function registerInit(program: Command): void {
  program
    .command("init")
    .description("write a roster, and print or create the ruleset that enforces the gate")
    .argument("[dir]", "a clone of the repository", ".")
    .option("--apply", "create or update the ruleset and the labels, with an admin's token in GITHUB_TOKEN")
    .option("--repo <owner/name>", "the repository (default: the clone's origin)", repositoryName)
    .option("--hub <owner/hub>", "this is a content repository of that hub", repositoryName)
    .option(
      "--controller <login>",
      "the controller's GitHub login",
      matching(/^@?[\w-]{1,39}(\[bot\])?$/, "one GitHub login"),
    )
    .addOption(new Option("--language <language>", "of the bot's replies").choices(["zh", "en"]).default("zh"))
    .addOption(
      new Option("--preset <kind>", "write a roster with flows, and an example plan")
        .choices(presetNames)
        .conflicts("hub"),
    )
    .option("--app-id <id>", "the App (default: APP_ID, or the one that setup saved)")
    .action(init);
}
