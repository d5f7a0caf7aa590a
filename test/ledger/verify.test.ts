import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { chain, genesis, hashOf } from "../../src/ledger/chain.ts";
import { segmentBytes } from "../../src/ledger/segments.ts";
import { verifyLedger } from "../../src/ledger/verify.ts";
import { agents, appKey, at, by, ledgerOf, mark, newKey, opening, rosterChanged, taskEvents } from "./history.ts";

const events = [...opening, ...taskEvents(1)];
const [sound] = ledgerOf(events);
const lines = sound.text.trimEnd().split("\n");
const trust = { keys: [appKey.publicKey] };
const check = (edited, more = {}) => verifyLedger([{ ...sound, text: edited.join("\n") }], { ...trust, ...more });
const lineOf = (seq) => lines.findIndex((line) => JSON.parse(line).seq === seq);
const seqs = events.map((_, index) => index + 1);

describe("the chain", () => {
  test("has a hash that no later version may change", () => {
    const [{ hash }] = chain(genesis, "comment:1", [{ type: "TaskOpened", title: "第一章", task: 1, at: 2 }]);
    expect(hash).toBe("9d3f8c9a85c43333cc53d6d966cf59fb029b87bf6e6f806e55539437efa2331a");
  });

  test("hashes the same whatever the order of keys, and without undefined fields", () => {
    const [first] = chain(genesis, "c", [{ type: "Cancelled", at, task: 1, by: undefined, reason: "" }]);
    const [second] = chain(genesis, "c", [{ reason: "", task: 1, at, type: "Cancelled" }]);
    expect(first.hash).toBe(second.hash);
  });

  test("verifies a roster that was written before some setting existed", async () => {
    const old = ledgerOf([opening[0], { type: "RosterChanged", at, roster: { agents } }, ...taskEvents(1)]);
    expect(await verifyLedger(old, trust)).toMatchObject({ ok: true });
  });

  test("is split into bounded segments, which verify in any order and replay to the state", async () => {
    const many = [...opening, ...Array.from({ length: 40 }, (_, index) => taskEvents(index + 1)).flat()];
    const segments = ledgerOf(many, { size: 700 });
    expect(segments.length).toBeGreaterThan(2);
    for (const { text } of segments) expect(Buffer.byteLength(text)).toBeLessThan(segmentBytes + 2000);
    const result = await verifyLedger(segments.toReversed(), trust);
    expect(result.head.seq).toBe(many.length);
    expect(await result.state.get("task", 40)).toMatchObject({ phase: "merged", characters: 900 });
    const { fault } = await verifyLedger(segments.slice(1), trust);
    expect(fault).toMatchObject({ code: "dropped", seq: 1 });
  });

  test("verifies with CRLF, a byte order mark and blank lines", async () => {
    const text = `\uFEFF${sound.text.replaceAll("\n", "\r\n\r\n")}`;
    expect(await verifyLedger([{ ...sound, text }], trust)).toMatchObject({ ok: true, head: { seq: events.length } });
  });
});

describe("tampering names the event", () => {
  test("altered", async () => {
    for (const seq of seqs) {
      const edited = lines.with(lineOf(seq), lines[lineOf(seq)].replace(`"at":${at}`, '"at":1'));
      expect((await check(edited)).fault).toMatchObject({ code: "altered", seq, line: lineOf(seq) + 1 });
    }
  });

  test("dropped", async () => {
    for (const seq of seqs) {
      expect((await check(lines.toSpliced(lineOf(seq), 1))).fault).toMatchObject({ code: "dropped", seq });
    }
  });

  test("reordered", async () => {
    for (const seq of seqs.slice(0, -1)) {
      const [a, b] = [lineOf(seq), lineOf(seq + 1)];
      const swapped = lines.with(a, lines[b]).with(b, lines[a]);
      expect((await check(swapped)).fault).toMatchObject({ code: "reordered", seq });
    }
  });

  test("repeated", async () => {
    expect((await check(lines.toSpliced(2, 0, lines[1]))).fault).toMatchObject({ code: "repeated", seq: 2 });
  });

  test("altered and rehashed", async () => {
    const entry = { ...JSON.parse(lines[lineOf(8)]), cause: "forged" };
    const edited = lines.with(lineOf(8), JSON.stringify({ ...entry, hash: hashOf(entry) }));
    expect((await check(edited)).fault).toMatchObject({ code: "altered", seq: 8 });
  });

  test("rewritten to the end under the old seals, or under another key", async () => {
    const forged = events.with(7, { ...events[7], at: 1 });
    const other = newKey();
    const rewritten = ledgerOf(forged, { keyFor: (seq) => (seq > 5 ? other : appKey) })[0]
      .text.trimEnd()
      .split("\n");
    const oldSeals = rewritten.map((line, index) => (JSON.parse(line).seal ? lines[index] : line));
    expect((await check(oldSeals)).fault).toMatchObject({ code: "altered", seq: 6 });
    expect((await check(rewritten)).fault).toMatchObject({ code: "unknown-key", seq: 6 });
  });

  test("added with no seal", async () => {
    const { head } = await check(lines);
    const [added] = chain(head, "forged", [{ type: "TaskOpened", at, task: 2, title: "" }]);
    expect((await check([...lines, JSON.stringify(added)])).fault).toMatchObject({ code: "unsealed", seq: added.seq });
  });

  test("a cut tail shows only against a known head", async () => {
    const { head } = await check(lines);
    const cut = lines.slice(0, 12);
    const earlier = await check(cut);
    expect(earlier).toMatchObject({ ok: true, head: { seq: 10 } });
    expect((await check(cut, { head: head.hash })).fault).toMatchObject({ code: "cut", seq: 11 });
    expect(await check(lines, { head: earlier.head.hash.toUpperCase() })).toMatchObject({ ok: true });
  });

  test("another hub's ledger, and none at all", async () => {
    expect((await check(lines, { hub: 8 })).fault).toMatchObject({ code: "other-hub", seq: 1 });
    expect((await check([])).fault).toMatchObject({ code: "empty" });
  });
});

test("after a rotation the newest seal needs a key that was given", async () => {
  const next = newKey();
  const segments = ledgerOf(events, { keyFor: (seq) => (seq > 10 ? next : appKey) });
  const withKeys = (...pairs) => verifyLedger(segments, { keys: pairs.map(({ publicKey }) => publicKey) });
  expect(await withKeys(appKey, next)).toMatchObject({ ok: true, otherKeys: [] });
  expect(await withKeys(next)).toMatchObject({ ok: true, otherKeys: [expect.stringMatching(/^SHA256:/)] });
  expect((await withKeys(appKey)).fault).toMatchObject({ code: "unknown-key", seq: 11 });
});

describe("a sealed ledger that breaks the rules", () => {
  const indexOf = (type, stage) => events.findIndex((event) => event.type === type && event.stage === stage);
  const changed = (type, stage, change) =>
    events.with(indexOf(type, stage), { ...events[indexOf(type, stage)], ...change });
  const without = (type, stage) => events.toSpliced(indexOf(type, stage), 1);
  const before = (type, stage, event) => events.toSpliced(indexOf(type, stage), 0, event);
  const { editor: _, ...withoutEditor } = agents;
  const here = { at, task: 1, stage: "A-draft", reason: "" };

  test.each([
    ["without both a signature and a lock", without("Locked", "B-refine")],
    ["locked before a hand-in", without("Signed", "A-draft")],
    ["before it was acknowledged", without("Acknowledged", "A-draft")],
    ["was at A-draft, not B-refine", without("StageCompleted", "A-draft")],
    ["merged before it was done", without("StageCompleted", "D-sign")],
    ["started with no dispatch", without("Dispatched", "A-draft")],
    ["on different files", changed("Locked", "A-draft", { mark: mark("editor", "b2") })],
    ["checker had no right to sign A-draft", changed("Signed", "A-draft", { mark: mark("checker") })],
    ["second had no right to sign D-sign", changed("Signed", "D-sign", { mark: mark("second") })],
    ["writer had no right to lock", changed("Locked", "A-draft", { mark: mark("writer") })],
    ["second had no right to dispatch", changed("Dispatched", "A-draft", { by: by("second") })],
    ["writer audited its own work", changed("AttemptStarted", "C-audit", { owner: "writer" })],
    ["editor had no right to sign B-refine", before("Signed", "B-refine", rosterChanged({ agents: withoutEditor }))],
    ["no right to reject", before("Signed", "A-draft", { type: "Rejected", ...here, to: "A-draft", by: by("writer") })],
    ["no right to force", [...events, { type: "ForceUnlock", at, by: by("second"), reason: "", what: here }]],
    ["does not know its form", [...events, { type: "Invented", at }]],
    ["before the hub was linked", events.slice(1)],
  ])("%s", async (words, history) => {
    const { fault } = await verifyLedger(ledgerOf(history, { size: 99 }), trust);
    expect(fault).toMatchObject({ code: "rule", message: expect.stringContaining(words) });
  });

  test("a deputy may sign in the signer's place, and a signature outlives its signer's entry", async () => {
    const history = [
      ...changed("Signed", "A-draft", { mark: mark("second") }),
      rosterChanged({ agents: withoutEditor }),
    ];
    expect(await verifyLedger(ledgerOf(history), trust)).toMatchObject({ ok: true });
  });
});

describe("the reader", () => {
  test("gives a fault for any text", async () => {
    const line = fc.oneof(fc.string({ unit: "binary" }), fc.json(), fc.constantFrom(...lines.slice(1)));
    const property = fc.asyncProperty(fc.array(line), async (text) => !(await check(text)).ok);
    await fc.assert(property, { seed: 1, numRuns: 300 });
    const deep = lines[0].replace('"content":[]', `"content":${"[".repeat(50_000)}${"]".repeat(50_000)}`);
    expect((await check([deep])).fault).toMatchObject({ code: "unreadable" });
    expect((await check(['{"v":2}'])).fault.message).toContain("newer paidan");
  });

  test("notices any one character changed in an event or the last seal", async () => {
    const edit = fc.tuple(
      fc.constantFrom(...seqs.map(lineOf), lines.length - 1),
      fc.nat(),
      fc.constantFrom(...'0a"}字'),
    );
    const property = fc.asyncProperty(edit, async ([index, place, character]) => {
      const edited = [...lines[index]].with(place % [...lines[index]].length, character).join("");
      return (await check(lines.with(index, edited))).ok === (edited === lines[index]);
    });
    await fc.assert(property, { seed: 2, numRuns: 300 });
  });
});
