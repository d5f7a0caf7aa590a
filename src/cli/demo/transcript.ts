import { stripVTControlCharacters } from "node:util";
import { checkName } from "../../github/read/queries.ts";
import type { Comment, Repo } from "../../sandbox/index.ts";

function indented(text: string): string {
  const visible = text.replace(/^<!--.*-->$/gm, "").trim();
  return visible.replace(/\n{2,}/g, "\n").replace(/^/gm, "    ");
}

/** An agent's comment must not be able to steer the terminal that shows it. */
export function show(title: string, text = ""): void {
  console.log(stripVTControlCharacters(text === "" ? `\n${title}` : `\n${title}\n${indented(text)}`));
}

export function isCard({ body }: Comment): boolean {
  return /<!-- paidan:v1 card:\d+ -->$/.test(body);
}

/** Prints what a reader of a repository would notice, since the sandbox has no web pages. */
export class Transcript {
  readonly #printed = new Set<Comment>();
  readonly #checks = new Map<number, string>();

  /** `prefix` goes before each `#`, to tell one repository's numbers from another's. */
  constructor(
    private readonly repo: Repo,
    private readonly prefix = "",
  ) {}

  /** Prints the comments and checks that are new. */
  update(): void {
    const { repo, prefix } = this;
    for (const comment of repo.comments.values()) {
      if (this.#printed.has(comment)) continue;
      this.#printed.add(comment);
      if (!isCard(comment)) show(`${comment.author.login} on ${prefix}#${comment.thread.number}:`, comment.body);
    }
    for (const pull of repo.pulls) {
      const check = pull.check(checkName);
      const line = check && `[check on ${prefix}#${pull.number}: ${check.conclusion ?? check.status}] ${check.title}`;
      if (line && line !== this.#checks.get(pull.number)) show(line);
      if (line) this.#checks.set(pull.number, line);
    }
  }
}
