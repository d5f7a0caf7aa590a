import { fileURLToPath } from "node:url";
import { stringify } from "yaml";
import type { Language } from "../../protocol/identity/roster.ts";
import { defaultLimits } from "../../runner/team/limits.ts";
import type { Entry } from "../../runner/team/team-file.ts";
import { stories } from "./story.ts";

/** In the order in which they go to a user's agents whose names say nothing. */
const parts = {
  "writer-1": { role: "worker", hint: /writ|cod|work|author/i },
  checker: { role: "verifier", hint: /check|review|verif/i },
  editor: { role: "worker", hint: /edit|refin/i },
  auditor: { role: "verifier", hint: /audit/i },
  "writer-2": { role: "worker", hint: /writ|cod|work|author/i },
  lead: { role: "controller", hint: /lead|control/i },
};
export type Part = keyof typeof parts;
const partNames = Object.keys(parts) as Part[];

/** The agent that plays each part. */
export type Cast = Record<Part, string>;

/** Gives parts to the user's agents: by their name, then by what the name suggests, then in order. */
export function castOf(agents: string[]): Cast {
  const cast: Partial<Cast> = {};
  const rules = [
    (part: Part, agent: string) => agent.toLowerCase() === part,
    (part: Part, agent: string) => parts[part].hint.test(agent),
    () => true,
  ];
  for (const fits of rules) {
    for (const part of partNames) {
      cast[part] ??= agents.find((agent) => fits(part, agent) && !Object.values(cast).includes(agent));
    }
  }
  return Object.fromEntries(partNames.map((part) => [part, cast[part] ?? part])) as Cast;
}

export function rosterOf(cast: Cast, language: Language): string {
  return stringify({
    project: "rain",
    language,
    agents: Object.fromEntries(partNames.map((part) => [cast[part], { role: parts[part].role }])),
    flows: {
      story: {
        A: { owner: [cast["writer-1"], cast["writer-2"]], signer: cast.checker },
        B: { owner: cast.editor, signer: cast.checker, task: stories[language].refine },
        C: { owner: cast.auditor, signer: cast.checker },
      },
    },
    defaultFlow: "story",
    policy: ["STYLE.md"],
    merge: "auto",
    timeouts: { ack: "2h", silence: "8h" },
  });
}

const script = fileURLToPath(new URL("./scripted-agent.js", import.meta.url));
const week = 7 * 24 * 3_600_000;

/** A scripted program for each part but those of the agents in `except`. */
export function scriptedEntries(cast: Cast, except: string[]): Entry[] {
  return partNames
    .filter((part) => !except.includes(cast[part]))
    .map((part) => ({
      agent: cast[part],
      settings: { use: "command", command: [process.execPath, script, part, cast.editor] },
      limits: { ...defaultLimits, concurrency: 3, runTime: week },
      placeOf: () => cast[part],
    }));
}
