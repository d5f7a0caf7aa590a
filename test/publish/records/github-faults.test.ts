import { expect, test } from "vitest";
import { restoreWorkspace } from "../../../src/cli/database/restore.ts";
import { blockOf, withBlock } from "../../../src/render/records/block.ts";
import { at, by, taskEvents } from "../../ledger/history.ts";
import { count, emptyStore, failure, hubWith } from "./hub.ts";

function wrap(line, width) {
  const indent = line.startsWith("- ") ? "  " : "";
  return line.replace(new RegExp(`(.{${width},}?) (?=\\S)`, "g"), `$1\n${indent}`);
}

/** Applies a change to each line outside code blocks, markers aside. */
function formatter(change) {
  return (text) => {
    let inCode = false;
    const format = (line) => {
      if (line.startsWith("```")) inCode = !inCode;
      return inCode || line.startsWith("```") || line.startsWith("<!--") ? line : change(line);
    };
    return text.split("\n").map(format).join("\n");
  };
}

const formatters = {
  "wraps prose and pads tables": formatter((line) => {
    if (line.startsWith("|")) return line.replaceAll(" |", "    |").replaceAll("---", "------");
    return line.startsWith("##") ? `${line}\n` : wrap(line, 30).replace(/(?<=长{8})(?=长{8}[^长])/, "\n");
  }),
  "changes escapes and list marks": formatter((line) =>
    line
      .replace(/[[\]]/g, "\\$&")
      .replaceAll("&lt;", "\\<")
      .replaceAll("\\*", "*")
      .replace(/^- (.*)/, "* $1\n"),
  ),
  "wraps every line": formatter((line) => wrap(line, 20).replaceAll("\n  ", "\n")),
};

async function hubWithRecords() {
  const hub = await hubWith();
  const lesson = (text) => ({ type: "LessonNoted", at, task: 1, by: by("writer"), text });
  const [opened, ...rest] = taskEvents(1);
  await hub.record(
    opened,
    lesson("write the outline first, and only then the chapter itself"),
    lesson("keep a * b < c in mind at all times - or #2 goes wrong"),
    failure("one", `a * b < c, and 1. so on - ${"长".repeat(20)} to the end`, 1),
    failure("two", "the same second and the same agent", 1),
    ...rest,
  );
  await hub.recordLessons();
  const files = [...["OVERVIEW", "COORDINATION", "README"].map((name) => [hub.repo, name]), [hub.memory, "LESSONS"]];
  const read = () => files.map(([repo, name]) => repo.read(`${name}.md`));
  const format = (change) => {
    for (const [repo, name] of files)
      hub.person.push(repo, "main", { [`${name}.md`]: change(repo.read(`${name}.md`)) });
  };
  const goOn = async () => {
    await hub.record(failure("three"), ...taskEvents(2));
    await hub.recordLessons();
    return read().map((text) => text.replaceAll(`item ${hub.repo.id}.`, ""));
  };
  return { hub, format, goOn };
}

test.for(Object.keys(formatters))("a formatter that %s doubles and loses nothing", async (name) => {
  const [untouched, formatted] = [await hubWithRecords(), await hubWithRecords()];
  formatted.format(formatters[name]);
  const tip = formatted.hub.repo.head();
  await formatted.hub.record();
  expect(formatted.hub.repo.head()).toBe(tip);
  expect(await formatted.goOn()).toEqual(await untouched.goOn());
});

test("formatted records are known again after a restore", async () => {
  const [untouched, { hub, format, goOn }] = [await hubWithRecords(), await hubWithRecords()];
  format(formatters["wraps prose and pads tables"]);
  hub.store = await emptyStore();
  await restoreWorkspace(hub.store, hub.github(), { repo: hub.repo.fullName });
  expect(await goOn()).toEqual(await untouched.goOn());
});

test.for(["little", "big"])("a file in %s-endian UTF-16 keeps its bytes, and its one block", (order) => {
  const encode = (text) => {
    const bytes = Buffer.from(text, "utf16le");
    return order === "big" ? bytes.swap16() : bytes;
  };
  const block = (body) => `<!-- paidan:begin v1 -->\r\n\r\n${body}\r\n\r\n<!-- paidan:end -->\r\n`;
  const above = "\uFEFF# 总览 \uD800\r\n";
  const first = withBlock(encode(above), "旧");
  expect(first).toEqual(encode(`${above}\r\n${block("旧")}`));
  expect(blockOf(first).join("")).toBe("旧");
  expect(withBlock(encode(`\uFEFF${block("旧")}尾`), "新")).toEqual(encode(`\uFEFF${block("新")}尾`));
});

test("LESSONS.md is the first commit of an empty memory repository", async () => {
  const hub = await hubWith({ memoryFiles: null });
  await hub.recordLessons(...taskEvents(1));
  expect([hub.memory.paths(), hub.memory.log().length]).toEqual([["LESSONS.md"], 1]);
  await hub.recordLessons(...taskEvents(2));
  expect(count(hub.memory.read("LESSONS.md"), "### ")).toBe(2);
});

test.for([
  { records: {}, marked: true },
  { records: { skipCi: false }, marked: false },
])("with the setting $records, the commit says [skip ci]: $marked", async ({ records, marked }) => {
  const hub = await hubWith({ roster: { records } });
  await hub.record(failure("one"));
  expect(hub.repo.resolve("main").message.includes("[skip ci]")).toBe(marked);
});

test("a ref that is stale after the bot's own commit costs no lost race", async () => {
  const hub = await hubWith();
  await hub.record(failure("one"));
  hub.sandbox.setLag({ refsMs: 60_000 });
  await hub.record(failure("two"));
  expect((await hub.record(failure("three"))).filter((name) => name === "graphql/commit")).toHaveLength(1);
  expect(count(hub.repo.read("OVERVIEW.md"), "FAIL:")).toBe(3);
  await hub.expectLedger();
});

test("one 404 for the records branch does not hide its ledger from a restore", async () => {
  const hub = await hubWith({ roster: { records: { branch: "records" } } });
  await hub.record(failure("one"));
  hub.store = await emptyStore();
  hub.strike("git/get-ref", { status: 404 });
  const restored = await restoreWorkspace(hub.store, hub.github(), { repo: hub.repo.fullName, branch: "records" });
  expect(restored.added).toBe(3);
});
