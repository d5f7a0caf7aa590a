import { expect, test } from "vitest";
import { inputOf } from "../../../src/api/inputs.ts";
import { commandNames, commandTable, takes, taskCommands } from "../../../src/protocol/commands/table.ts";
import { requestText } from "../../../src/render/commands.ts";
import { renderHelp } from "../../../src/render/notices.ts";
import { readComment } from "../../../src/syntax/comment.ts";
import { mayHoldRequest } from "../../../src/syntax/prefilter.ts";

const fields = { nothing: {}, stage: { stage: "B-refine" }, text: { text: "Mind the glossary" } };

test.each(commandNames.filter((name) => !takes(name, "custom")))(
  "/%s is read back as it is written, and the API takes the same fields",
  async (kind) => {
    const input = fields[commandTable[kind].takes.type];
    const text = requestText({ kind, ...input }, "en");
    expect(mayHoldRequest(text)).toBe(true);
    expect(await readComment(text)).toEqual({ requests: [{ kind, ...input }], problems: [] });
    if (taskCommands.includes(kind)) expect(inputOf(kind).parse(input)).toEqual(input);
  },
);

test("each language's help has placeholders of its own", () => {
  expect(renderHelp("zh")).toContain("/reject [to=<工序>] <原因>");
  expect(renderHelp("en")).toContain("/reject [to=<stage>] <reason>");
});
