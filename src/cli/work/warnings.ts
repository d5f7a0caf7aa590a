import { accessSync, constants } from "node:fs";
import { join } from "node:path";
import envPaths from "env-paths";
import { type Candidate, isUnconfined } from "../../runner/team/members.ts";
import { savedAppPath } from "../../server/saved-app.ts";

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/** The ways in which a program of this team could undo the rules, since it can do what the runner's user can. */
export function warningsAbout(candidates: Candidate[], env: NodeJS.ProcessEnv): string[] {
  const unconfined = candidates.filter(({ entry }) => isUnconfined(entry));
  const data = env.PAIDAN_DATA?.trim() || envPaths("paidan", { suffix: "" }).data;
  const files = [env.PRIVATE_KEY_PATH?.trim() ?? "", savedAppPath(data), join(data, "paidan.db")];
  const exposed = ["PRIVATE_KEY", "DATABASE_URL"].find((name) => env[name]?.trim()) ?? files.find(isReadable);
  const controller = candidates.find(({ identity }) => identity?.role === "controller");
  const warnings = [
    exposed &&
      unconfined.length > 0 &&
      `Warning: this user can read the App's key or database (${exposed}), and so can the agents' programs. ` +
        "Run them as another user, or behind `wrap`.",
    controller &&
      unconfined.some((other) => other !== controller) &&
      `Warning: this runner holds the token of the controller, ${controller.entry.agent}, beside other agents' ` +
        "programs, which could read it and sign D. Give the controller a runner under another user.",
  ];
  return warnings.flatMap((warning) => warning || []);
}
