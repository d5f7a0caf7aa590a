import { plain } from "./markdown.ts";

const maxDepth = 4;
const itemStart =
  /^([ \t\u3000]*)(?:[-*+][ \t\u3000]+|[•・][ \t\u3000]*|(\d{1,3})(?:[.)][ \t\u3000]+|[、．）][ \t\u3000]*))(?=\S)/;

interface ListItem {
  indent: number;
  number?: string;
  text: string;
}

/** The item that a line begins, in Markdown's way or with Chinese punctuation. */
export function readListItem(line: string): ListItem | undefined {
  const [start, indent = "", number] = itemStart.exec(line) ?? [];
  if (start === undefined) return undefined;
  return {
    indent: indent.replaceAll("\t", "    ").replaceAll("\u3000", "  ").length,
    number,
    text: line.slice(start.length),
  };
}

/** Users' text, to follow a bullet's `- `. Its lists stay lists, nested under `title`, and all else in it is inert. */
export function titledList(title: string, text: string): string {
  const lead: string[] = [];
  const items: ListItem[] = [];
  let isParagraph = false;
  for (const line of text.split(/\r?\n/)) {
    const [item, last] = [readListItem(line), items.at(-1)];
    if (item) items.push(item);
    else if (!last) lead.push(line);
    else if (isParagraph && /^\S/.test(line)) items.push({ indent: 0, text: line });
    else last.text += ` ${line}`;
    isParagraph = line.trim() === "";
  }
  const parents: { indent: number; width: number }[] = [];
  const lines = items.map(({ indent, number, text: words }) => {
    while ((parents.at(-1)?.indent ?? -1) >= indent || parents.length >= maxDepth) parents.pop();
    const margin = parents.reduce((sum, { width }) => sum + width, 2);
    const mark = number === undefined ? "- " : `${number}. `;
    parents.push({ indent, width: mark.length });
    return `${" ".repeat(margin)}${mark}${plain(words)}`;
  });
  return [`${title}: ${plain(lead.join(" "))}`.trimEnd(), ...lines].join("\n");
}
