import { readManifest } from "../setup/manifest.ts";
import { type Check, type Finding, fault, warning } from "./findings.ts";

export type Permissions = Record<string, string | undefined>;

/** What the App can work without, and what is then lost. All else in app.yml is needed. */
const lostWithout: Record<string, string> = {
  "statuses (read)": "a commit status can't count for requireChecks",
  status: "a commit status that changes is noticed only at the next catch-up",
  pull_request_review_comment: "a command on a line of the diff waits for the next catch-up",
};

export function lackingPermissions(granted: Permissions | null | undefined): string[] {
  return Object.entries(readManifest().default_permissions)
    .filter(([name, level]) => granted?.[name] !== level && granted?.[name] !== "write")
    .map(([name, level]) => `${name} (${level})`);
}

export function lackingEvents(subscribed: string[] | null | undefined): string[] {
  // An App that may write checks is sent these without asking.
  const sent = [...(subscribed ?? []), "check_run", "check_suite"];
  return readManifest().default_events.filter((event) => !sent.includes(event));
}

/** One fault for all that is needed, and a warning for each of the rest. `subject` is the sentence up to the names. */
export function reportLack(check: Check, subject: string, missing: string[], remedy: string): Finding[] {
  const needed = missing.filter((name) => !lostWithout[name]);
  return [
    ...(needed.length > 0 ? [fault(check, `${subject} ${needed.join(", ")}.`, remedy)] : []),
    ...missing
      .filter((name) => lostWithout[name])
      .map((name) => warning(check, `${subject} ${name}, so ${lostWithout[name]}.`, remedy)),
  ];
}
