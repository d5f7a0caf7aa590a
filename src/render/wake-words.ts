import type { Agent } from "../protocol/identity/roster.ts";
import { mention, oneLine } from "../text/markdown.ts";

/** What a comment starts with to reach an agent. Programs match the words as typed, so only what could hide text is escaped. */
export function wakeWords(agent: Agent | undefined): string {
  if (!agent?.mention) return mention(agent?.login);
  return `${oneLine(agent.mention).replaceAll("<", "&lt;").replace(/[`~]/g, "\\$&")} `;
}
