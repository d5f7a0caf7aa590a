import { unwrap } from "../../text/normalize.ts";
import type { ReadOptions } from "../results.ts";
import { dispatchesIn, type FoundDispatch, fieldIn, mostDispatches, ownLine } from "./dispatches.ts";

const mostColumns = 50;
const titleColumn = /^(?:标题|標題|名称|名稱|title|heading|name)$/i;
const numberColumn = /^(?:#|序号|序號|no\.?|)$/i;

export function isDelimiterRow(text: string | undefined): boolean {
  return text !== undefined && /^[\s|:-]+$/.test(text) && text.includes("|") && text.includes("-");
}

function cellsOf(row: string): string[] {
  const cells = row
    .trim()
    .replace(/^\|/, "")
    .split(/(?<!\\)\|/);
  return cells.map((cell) => cell.trim());
}

/**
 * Reads a table that has a column for each field and a row for each dispatch, if `texts[head]` is the head of one.
 * `end` is the index after its last row.
 */
export function readTable(
  texts: string[],
  head: number,
  options: ReadOptions,
): { found: FoundDispatch[]; end: number } | undefined {
  const names = isDelimiterRow(texts[head + 1]) ? cellsOf(texts[head] ?? "") : [];
  if (names.length < 3 || names.length > mostColumns) return undefined;
  const columns = names.map((cell) => ({ cell, field: fieldIn(`${cell}:`, options)?.name }));
  const fields = columns.flatMap(({ field }) => field ?? []);
  if (!fields.includes("派单") || fields.length < 3) return undefined;
  const found: FoundDispatch[] = [];
  let end = head + 2;
  for (; texts[end]?.includes("|"); end++) {
    // The plan is refused by then, so the rest need not be read.
    if (found.length > mostDispatches) continue;
    const values = cellsOf(texts[end] ?? "");
    const cells = columns.flatMap((column, index) => (values[index] ? [{ ...column, value: values[index] }] : []));
    const title = cells.find(({ cell }) => titleColumn.test(unwrap(cell)));
    const remarks = cells.filter((each) => !each.field && each !== title && !numberColumn.test(each.cell));
    const row = { title: title?.value, body: remarks.map(({ cell, value }) => `${cell}: ${value}`).join("\n\n") };
    const lines = cells.flatMap(({ field, value }) => (field ? [ownLine(`| ${field} | ${value} |`)] : []));
    const [dispatch] = dispatchesIn(lines, 0, options);
    if (dispatch) found.push({ ...dispatch, line: end + 1, fieldLines: {}, taken: [], row });
  }
  return { found, end };
}
