import { rosterPath } from "../identity/roster.ts";
import { matcher } from "../model/paths.ts";
import { botFolder, protectedRecordPaths } from "../model/record-files.ts";

// A workflow runs with the repository's secrets as soon as it is pushed, before anybody has signed.
const isAlwaysProtected = matcher([rosterPath, ".github/workflows"]);
const isRecord = matcher([botFolder, ...protectedRecordPaths]);

/** Whether every system can check the path out, and none takes it for git's own folder. */
export function isPlainPath(path: string): boolean {
  if (/[\p{Cc}\p{Cs}\\]/u.test(path)) return false;
  const names = path.replace(/\p{Cf}/gu, "").split("/");
  return !names.some((name) => /^(\.{0,2}|(\.git|git~1)[. ]*(:.*)?)$/i.test(name));
}

export interface Outputs {
  outputs: string[];
  anyPath: boolean;
  /** The task writes to the hub, which holds the records. */
  inHub: boolean;
}

export type PathFault = "bad-path" | "protected-path" | "outside-outputs";

/** Tells why a path can't be delivered, if it can't. */
export function pathChecker({ outputs, anyPath, inHub }: Outputs): (path: string) => PathFault | undefined {
  const isOutput = matcher(outputs);
  return (path) => {
    if (!isPlainPath(path)) return "bad-path";
    if (isAlwaysProtected(path) || (inHub && isRecord(path))) return "protected-path";
    return anyPath || isOutput(path) ? undefined : "outside-outputs";
  };
}
