import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, resolve } from "node:path";
import type { Host, Problem } from "./adapter.ts";

type Place = Pick<Host, "folder" | "env">;

function isFile(path: string, mode = constants.F_OK): boolean {
  try {
    accessSync(path, mode);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function localPath(typed: string, { folder, env }: Place): string {
  return typed.startsWith("~/") ? resolve(env.HOME ?? homedir(), typed.slice(2)) : resolve(folder, typed);
}

/** The absolute path of a program, so that a file of the same name in the checkout can never take its place. */
export function findProgram(name: string, place: Place): string | undefined {
  const candidates = name.includes("/")
    ? [localPath(name, place)]
    : (place.env.PATH ?? "").split(delimiter).map((folder) => resolve(place.folder, folder, name));
  return candidates.find((path) => isFile(path, constants.X_OK));
}

const scriptName = /^[^-\s]\S*\.([cm]?[jt]s|py|sh|rb|pl|php|jar)$/;

/** The program runs in the checkout, but in `node agent.mjs` the user means the file beside the team file. */
function anchored(argument: string, place: Place): string {
  if (!/^(\.\.?|~)\//.test(argument) && !scriptName.test(argument)) return argument;
  const path = localPath(argument, place);
  return isFile(path) ? path : argument;
}

export interface Commands {
  command: string[];
  wrap?: string[];
}

/** What to start, or undefined if its first word is no program. Behind `wrap`, the program may be in a container. */
export function resolveCommandLine(
  { command, wrap = [] }: Commands,
  place: Place,
  folders: { checkout: string; scratch: string },
): string[] | undefined {
  const filled = wrap.map((word) =>
    word.replace(/\{(checkout|scratch)\}/g, (_, name: keyof typeof folders) => folders[name]),
  );
  const [first = "", ...rest] = [...filled, ...command];
  const program = findProgram(first, place);
  return program === undefined ? undefined : [program, ...rest.map((argument) => anchored(argument, place))];
}

function whyNotFound(name: string, place: Place): string {
  const path = localPath(name, place);
  if (/\s/.test(name) && !isFile(path)) {
    return `There is no program "${name}". Write each argument as an item of the list: [${name.split(/\s+/).join(", ")}]`;
  }
  if (name.includes("/")) {
    return isFile(path) ? `${path} is not executable. Run: chmod +x ${path}` : `There is no program at ${path}.`;
  }
  return `${name} is not on PATH. ${isFile(path) ? `For the file in ${place.folder}, write ./${name}` : "Install it, or give its path."}`;
}

/** The script in a command line such as `python3 agent.py`. */
export function scriptOf([name = "", script = ""]: string[]): string | undefined {
  const isInterpreter = /(^|\/)(node|python[\d.]*|(ba|z)?sh|ruby|perl|php)$/.test(name);
  return isInterpreter && scriptName.test(script) ? script : undefined;
}

export function commandProblems({ command, wrap }: Commands, place: Place): Problem[] {
  const key = wrap ? "wrap" : "command";
  if (process.platform === "win32") return [{ key, message: "Programs need a POSIX shell. Run paidan under WSL." }];
  const [name = ""] = wrap ?? command;
  if (findProgram(name, place) === undefined) return [{ key, message: whyNotFound(name, place) }];
  // An interpreter would look for the missing script in the checkout, and run what it found there.
  const script = scriptOf(wrap ?? command);
  if (script !== undefined && !isFile(localPath(script, place))) {
    return [{ key, message: `There is no script at ${localPath(script, place)}.` }];
  }
  return [];
}
