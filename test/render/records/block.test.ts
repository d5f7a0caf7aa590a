import fc from "fast-check";
import { expect, test } from "vitest";
import { beginMarker, blockOf, endMarker, withBlock } from "../../../src/render/records/block.ts";
import { readRecordFile, renderRecordFile } from "../../../src/render/records/file.ts";

const write = (text, body) => withBlock(Buffer.from(text), body).toString();
const block = (body) => `${beginMarker}\n\n${body}\n\n${endMarker}`;

test("any bytes around the block are kept, and writing twice changes nothing", () => {
  const piece = fc.oneof(
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    fc.constantFrom("\uFEFF", "\r\n", "\n", "```\n", "# 标题", `${beginMarker}\n`).map((text) => Buffer.from(text)),
  );
  const bytes = fc.array(piece).map((pieces) => Buffer.concat(pieces));
  const property = fc.property(bytes, bytes, (above, below) => {
    const first = withBlock(above, "old");
    expect(first.subarray(0, above.length).equals(above)).toBe(true);
    const second = withBlock(Buffer.concat([first, below]), "new");
    const expected = Buffer.concat([withBlock(above, "new"), below]);
    expect(second.toString("latin1").replaceAll("\r", "")).toBe(expected.toString("latin1").replaceAll("\r", ""));
    expect(second.subarray(second.length - below.length).equals(below)).toBe(true);
    expect(withBlock(second, "new").equals(second)).toBe(true);
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test("the block takes the file's line ends, and may follow a byte order mark", () => {
  expect(write("a\r\nb", "x")).toBe(`a\nb\n\n${block("x")}\n`.replaceAll("\n", "\r\n"));
  expect(write(`\uFEFF${block("x")}`, "y")).toBe(`\uFEFF${block("y")}`);
});

test.each([
  ["a lost end", `${beginMarker}\nold\nmine\n`],
  ["a lost beginning", `mine\nold\n${endMarker}\n`],
  ["markers the wrong way round", `${endMarker}\nmine\n${beginMarker}\n`],
  ["a later version's markers", `<!-- paidan:begin v2 -->\nmine\n${endMarker}\n`],
  ["markers shown as an example", `\`\`\`md\n${beginMarker}\nmine\n${endMarker}\n\`\`\`\n`],
])("%s: the text stays, and one new block is added", (_, text) => {
  expect(write(write(text, "x"), "y")).toBe(`${text}\n${block("y")}\n`);
});

test("of two blocks, the second is left alone", () => {
  expect(write(`${block("a")}\nmine\n${block("b")}`, "c")).toBe(`${block("c")}\nmine\n${block("b")}`);
});

test("a block that a formatter has been over holds no stranger's lines", () => {
  const row = { kind: "row", id: "1", text: "| #1 | a | done | - | - | - | - |" };
  const padded = renderRecordFile("OVERVIEW", [row], "en", 12).replaceAll(" |", "    |").replaceAll("---", ":------");
  const { items, strays } = readRecordFile("OVERVIEW", blockOf(Buffer.from(block(padded))));
  expect([items.map(({ id }) => id), strays]).toEqual([["1"], []]);
});
