import type { Language } from "../protocol/identity/roster.ts";
import type { StageName } from "../protocol/model/stages.ts";
import type { Thread } from "../protocol/model/values.ts";
import { languageOf, repoWithId, type Workspace } from "../protocol/model/workspace.ts";
import { code, oneLine, plain, type Say, sayIn } from "../text/markdown.ts";

/** Each sentence is written once; the formatter makes it plain text or Markdown, and bounds the users' text in it. */
export interface Formatter {
  language: Language;
  say: Say;
  text(text: string, maxLength?: number): string;
  code(text: string): string;
  /** For an address that the bot made. */
  link(label: string, address: string): string;
  /** The first few, and how many more there are. */
  list(items: string[], show?: (item: string) => string): string;
  /** Chinese puts no space between sentences. */
  sentences(...parts: (string | false | undefined)[]): string;
  /** Ends a list of sentences that was cut short, if any were left out. */
  more(count: number): string | undefined;
  /** Stands in a command for the reason that its sender must fill in. */
  why: string;
  /** A stage's name in a sentence. The board, where nobody types it, translates it. */
  stage(name: StageName): string;
  task(number: number): string;
  pull(pull: Thread): string;
}

const maxText = 500;
const maxCode = 200;
const maxListed = 10;

/** With no workspace, references are written as they read in the hub. */
function formatterFor(where: Workspace | Language, showText: typeof plain, showCode: typeof code): Formatter {
  const workspace = typeof where === "string" ? undefined : where;
  const language = typeof where === "string" ? where : languageOf(where);
  const say = sayIn(language);
  const hub = workspace?.content.length ? workspace.hub.name : "";
  const asCode = (text: string): string => showCode(text, maxCode);
  return {
    language,
    say,
    text: (text, maxLength = maxText) => showText(text, maxLength),
    code: asCode,
    link: (label, address) => (showCode === code ? `[${label}](${address})` : `${label} ${address}`),
    list(items, show = asCode) {
      const shown = items.slice(0, maxListed).map((item) => show(item));
      const more = items.length - shown.length;
      return shown.join(say("、", ", ")) + (more > 0 ? say(` 等 ${items.length} 项`, ` and ${more} more`) : "");
    },
    sentences: (...parts) => parts.filter(Boolean).join(say("", " ")),
    more: (count) => (count > 0 ? say(`另有 ${count} 项。`, `And ${count} more.`) : undefined),
    why: say("<原因>", "<why>"),
    stage: (name) => name,
    task: (number) => `${hub}#${number}`,
    pull({ repo, number }) {
      if (workspace?.hub.id === repo) return `${hub}#${number}`;
      const name = workspace && repoWithId(workspace, repo)?.name;
      return name ? `${name}#${number}` : `PR ${number}`;
    },
  };
}

export function textFormatter(where: Workspace | Language): Formatter {
  return formatterFor(where, oneLine, oneLine);
}

export function markdownFormatter(where: Workspace | Language): Formatter {
  return formatterFor(where, plain, code);
}
