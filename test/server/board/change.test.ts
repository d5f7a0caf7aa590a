import fc from "fast-check";
import { expect, test } from "vitest";
import { diffTexts } from "../../../src/text/diff.ts";
import { startTeam } from "../../support/team.ts";
import { openTask, personOf, taskAt, textOf } from "./support.ts";

const textWithout = (blocks, left) =>
  blocks
    .flatMap((block) => block.same ?? block.changed.filter(({ change }) => change !== left).map(({ text }) => text))
    .join("");

test("a diff leaves nothing of either text out", async () => {
  const text = fc
    .array(fc.constantFrom("港口", "the", "boat", " ", "\n", "\n\n", "。", "😀", "x".repeat(600)))
    .map((parts) => parts.join(""));
  const property = fc.asyncProperty(text, text, fc.boolean(), async (before, after, isProse) => {
    const blocks = await diffTexts(before, after, isProse);
    expect([textWithout(blocks, "added"), textWithout(blocks, "removed")]).toEqual([before, after]);
  });
  await fc.assert(property, { seed: 15, numRuns: 200 });
  const [before, after] = ["a", "b"].map((word) =>
    Array.from({ length: 1200 }, (_, line) => `${word} ${line}\n`).join(""),
  );
  expect(await diffTexts(before, after, true)).toEqual([
    {
      changed: [
        { text: before, change: "removed" },
        { text: after, change: "added" },
      ],
    },
  ]);
});

async function changed(before, after, options = {}) {
  const team = await startTeam({ files: before, required: false, ...options });
  const issue = await openTask(team, "Change", "book/");
  await team.writer.push(team.hub, "work", after);
  await team.lead.push(team.hub, "main", { "elsewhere.md": "The base has moved on." });
  await team.writer.openPull(team.hub, { head: "work", title: "Change", body: `任务: #${issue.number}` });
  return { team, lead: await personOf(team), path: `/tasks/${issue.number}` };
}

test("the change is shown as text, says what it leaves out, and is read from GitHub once", async () => {
  const lines = Array.from({ length: 20 }, (_, line) => `Line ${line}\n`).join("");
  const before = {
    "book/a.md": `${lines}清晨的渔市很热闹。\n`,
    "book/b.ts": "let a = 1;\n",
    "book/gone.md": "Old",
    "book/crlf.txt": "Same\n",
    "book/mixed.sh": "one\r\ntwo\nthree\n",
  };
  const after = {
    ...{
      "book/a.md": `${lines}傍晚的渔市很热闹。\n`,
      "book/b.ts": "let a = 2;\u202e\n",
      "book/gone.md": null,
      "book/crlf.txt": "Same\r\n",
    },
    "book/mixed.sh": "one\r\ntwo\r\nthree\n",
    "book/unseen.md": "a\u200f\u00ad\u3164\u{e0100}b 👩‍❤️‍👩",
    "book/page.html": "<script>alert(1)</script>",
    "book/cover.png": Buffer.from([137, 80, 0, 255, 254]),
    "book/long.md": "x ".repeat(100_001),
    "book/key.md": `ghp_${"a1B2".repeat(9)}`,
  };
  const { team, lead, path } = await changed(before, after);
  const source = await lead.source(path);
  for (const part of [
    "<del>清晨</del><ins>傍晚</ins>的渔市很热闹。",
    "<del>let a = 1;\n</del><ins>let a = 2;⟦U+202E⟧\n</ins>",
    "<ins>&lt;script&gt;alert(1)&lt;/script&gt;</ins>",
    "<del>Old</del>",
    "<ins>two⟦U+000D⟧\n</ins>",
    "a⟦U+200F⟧⟦U+00AD⟧⟦U+3164⟧⟦U+E0100⟧b 👩‍❤️‍👩",
    "18 unchanged lines",
    "Its line ends changed too.",
    "Not shown. It is not text",
    "It has over 200000 characters.",
    "What looks like a secret is shown as [redacted].",
  ])
    expect(source).toContain(part);
  expect(source).not.toMatch(/elsewhere\.md|ghp_/);
  expect(await team.callsFor(() => lead.source(path))).toEqual([]);
});

test("many files are paged, and a GitHub that fails leaves the rest of the page", async () => {
  const files = Object.fromEntries(
    Array.from({ length: 23 }, (_, index) => [`book/${index + 10}.md`, `Text ${index}`]),
  );
  const { team, lead, path } = await changed({}, files, { troubled: true });
  const mend = team.sandbox.intercept(({ path }) =>
    path.includes("/git/blobs/") ? { status: 500, message: "Down" } : undefined,
  );
  expect(await lead.text(path)).toMatch(/can&#39;t be read from GitHub just now.*Timeline/);
  mend();
  const pages = [await lead.source(path), await lead.source(`${path}?page=2`)];
  expect(pages.map((page) => page.match(/<ins>Text \d+/g).length)).toEqual([20, 3]);
  expect(textOf(pages[0])).toContain("This page shows 20 of 23 files.");

  const next = /rel="next" href="([^"]+)"/.exec(pages[0])[1].replace("&amp;", "&");
  expect(await lead.text(path + next)).toContain("This page shows 3 of 23 files.");
  await team.writer.push(team.hub, "work", { "book/10.md": "Slipped in" });
  expect(await lead.text(path + next)).toMatch(/this is the first page again.*Slipped in/);
});

test("a file that has changed is never drawn as if it had not", async () => {
  const cases = {
    "joiners.js": ["isAdmin\n", "is\u200dAdmin 1\ufe0f\ufff9\n", "is⟦U+200D⟧Admin 1⟦U+FE0F⟧⟦U+FFF9⟧"],
    "joiners.md": ["港口\n", "港\u200c口 😀\u200d\u200c\u200d😀\n", /⟦U\+200C⟧.*口.*⟦U\+200D⟧⟦U\+200C⟧⟦U\+200D⟧/],
    "shaped.md": ["", "می\u200cخواهم 👩🏽‍💻 ❤️ 1️⃣", "می\u200cخواهم 👩🏽‍💻 ❤️ 1️⃣"],
    "two\nlines.md": ["Old", "New", "two⟦U+000A⟧lines.md"],
    "ends.sh": ["one\r\ntwo\n", "one\r\ntwo\r\n", "<del>two\n</del><ins>two⟦U+000D⟧\n</ins>"],
    "bom.sh": ["run\n", "\ufeffrun\n", "its encoding changed"],
    "wide.txt": ["Same\n", Buffer.from("\ufeffSame\n", "utf16le"), "its encoding changed"],
    "run.sh": ["run\n", { content: "run\n", mode: "100755" }, /^(?!.*encoding).*mode 100755/s],
    "lost-key.md": [`ghp_${"a1B2".repeat(9)}`, "[redacted]", "A change within it"],
    "was-link.sh": [{ content: "b.sh", mode: "120000" }, "echo hi\n", /earlier version is not shown.*<ins>echo hi/s],
  };
  const side = (index) =>
    Object.fromEntries(Object.entries(cases).map(([name, each]) => [`book/${name}`, each[index]]));
  const { lead, path } = await changed(side(0), side(1));
  const files = (await lead.source(path)).match(/<article.*?<\/article>/gs);
  for (const [name, [, , shown]] of Object.entries(cases))
    expect.soft(files.find((file) => file.includes(`book/${name.split("\n")[0]}`))).toMatch(shown);
});

test("the button says how much of what it signs is not on the page", async () => {
  const team = await startTeam({ troubled: true });
  const issue = await openTask(team, "Change", "book/");
  const texts = Array.from({ length: 21 }, (_, index) => [`book/${index + 10}.md`, `Text ${index}`]);
  await team.writer.comment(issue, "/ack");
  await team.writer.push(team.hub, "work", { ...Object.fromEntries(texts), "book/0.png": Buffer.from([0, 255]) });
  await team.writer.openPull(team.hub, { head: "work", title: "Change", body: `任务: #${issue.number}` });
  await team.writer.comment(issue, "/sign");
  const [lead, path] = [await personOf(team), `/tasks/${issue.number}`];
  const mend = team.sandbox.intercept(({ path }) =>
    path.includes("/compare/") ? { status: 500, message: "Down" } : undefined,
  );
  expect(await lead.text(path)).toMatch(/Your decision The change is not shown above.* Sign and lock/);
  mend();
  expect(await lead.text(path)).toMatch(/Your decision Files that this page shows in full: 19 of 22.* Sign and lock/);
});

test("pages that were read before the base was rewound are read again", async () => {
  const team = await startTeam({ required: false });
  const start = team.hub.resolve("main").sha;
  await team.lead.push(team.hub, "main", { "book/0.md": "Never read" });
  const issue = await openTask(team, "Change", "book/");
  const texts = Array.from({ length: 21 }, (_, index) => [`book/${index + 10}.md`, `Text ${index}`]);
  await team.writer.push(team.hub, "work", Object.fromEntries(texts));
  await team.writer.openPull(team.hub, { head: "work", title: "Change", body: `任务: #${issue.number}` });
  const [lead, path] = [await personOf(team), `/tasks/${issue.number}`];
  const next = /rel="next" href="([^"]+)"/.exec(await lead.source(path))[1].replace("&amp;", "&");
  await team.lead.forcePush(team.hub, "main", start);
  expect(await lead.text(path + next)).toMatch(/this is the first page again.*Never read/);
});

test("the change is shown when the base moves on or is merged into the branch, and with over 250 commits", async () => {
  const team = await startTeam({ required: false });
  const { issue, pull, branch } = await taskAt(team, "A-draft", "Change", "a.md");
  const lead = await personOf(team);
  const shown = async () => (await lead.source(`/tasks/${issue.number}`)).match(/<(ins|del)>[^<]*/g);
  await team.lead.push(team.hub, "main", { "elsewhere.md": "The base has moved on." });
  expect(await shown()).toEqual(["<ins>初稿"]);
  await team.writer.updateBranch(pull);
  expect(await shown()).toEqual(["<ins>初稿"]);
  const writer = team.sandbox.user(team.writer.login);
  await team.unheard(() => {
    for (let draft = 0; draft < 251; draft++) writer.push(team.hub, branch, { "a.md": `Draft ${draft}` });
  });
  await team.writer.push(team.hub, branch, { "a.md": "Last" });
  expect(await shown()).toEqual(["<ins>Last"]);
});
