import { expect, test } from "vitest";
import { decodeText } from "../../src/text/decode.ts";

const text = "草稿 𠮷\n";
const marked = `\ufeff${text}`;

test.each([
  ["UTF-8", Buffer.from(text), text],
  ["UTF-8 with a mark", Buffer.from(marked), text],
  ["UTF-16LE with a mark", Buffer.from(marked, "utf16le"), text],
  ["UTF-16BE with a mark", Buffer.from(marked, "utf16le").swap16(), text],
  ["UTF-8 that holds the replacement character", Buffer.from("a\ufffd"), "a\ufffd"],
  ["an empty file", Buffer.alloc(0), ""],
])("reads %s", (_, bytes, expected) => {
  expect(decodeText(bytes)).toBe(expected);
});

test.each([
  ["GBK", Buffer.from("b2ddb8e5", "hex")],
  ["UTF-16 with no mark", Buffer.from("draft", "utf16le")],
  ["UTF-16 that is cut short", Buffer.from(marked, "utf16le").subarray(0, -1)],
  ["UTF-32", Buffer.from("fffe000061000000", "hex")],
])("does not read %s", (_, bytes) => {
  expect(decodeText(bytes)).toBeUndefined();
});
