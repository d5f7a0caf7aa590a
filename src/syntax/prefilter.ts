import { type CommandName, commandNames } from "../protocol/commands/table.ts";
import { splitLines, withoutInvisibles } from "../text/normalize.ts";
import { mayBeGarbled } from "./garbled.ts";
import { mayBeMisnamed } from "./misnamed.ts";

/** A dispatch is a form, and has no slash. */
export type SlashCommand = Exclude<CommandName, "dispatch">;
export const slashCommands = commandNames.filter((name) => name !== "dispatch");

/** Git Bash takes a leading slash for a path, and puts its own folder in front. */
export const shellFolder = String.raw`(?:[a-z]:|/[a-z](?=/))(?:[\\/][^\\/:\n]{1,60}){0,12}?`;

/** A command's name, behind a slash that is not part of an ordinary path or address. */
function slashed(names: string): string {
  const slash = String.raw`(?:(?<![a-z\d/])|[\\\x60]n|(?<![a-z\d/:])/)/|(?<![a-z\d/])${shellFolder}[\\/]`;
  return String.raw`(?:${slash})(?:${names})(?![a-z\d])`;
}

const candidate = new RegExp(
  [
    slashed(slashCommands.join("|")),
    String.raw`@(?:ack|stage|owner|signer|lock|evidence|timestamp)(?![a-z\d])`,
    String.raw`(?:派[单單]|[签簽]字人|dispatch|signer)[ \t*_\x60"\]】]{0,12}(?:[:(|/\r\n]|$)`,
    "[协協]作[汇匯彙][总總]",
  ].join("|"),
  "i",
);
const rejection = new RegExp(slashed("reject"), "i");

function plain(text: string): string {
  return withoutInvisibles(text).normalize("NFKC");
}

/** A cheap filter: when it says no, the text holds no request and no problem. */
export function mayHoldRequest(text: string): boolean {
  const typed = plain(text);
  return candidate.test(typed) || mayBeMisnamed(typed) || mayBeGarbled(withoutInvisibles(text));
}

/** The first unquoted line that may be a rejection, for a text that can't be read in full. */
export function lineOfRejection(text: string): string | undefined {
  return splitLines(plain(text)).find((line) => !/^ {0,3}>/.test(line) && rejection.test(line));
}

/** A guess at what a comment does, good only for ordering acts that GitHub stamped with the same second. */
export function roughOrder(text: string): "lock" | "sign" | "other" {
  const typed = plain(text);
  if (rejection.test(typed)) return "other";
  if (/(?<![a-z\d/])\/sign(?![a-z\d])|@evidence(?![a-z\d])/i.test(typed)) return "sign";
  return /(?<![a-z\d/])\/lock(?![a-z\d])/i.test(typed) ? "lock" : "other";
}
