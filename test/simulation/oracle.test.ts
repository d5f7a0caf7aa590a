import { expect, test } from "vitest";
import { lackOfGrounds, unfairBlame } from "./oracle.ts";

/** Acts from lines of `second agent kind stage`. */
function actsOf(...lines) {
  const names = { A: "A-draft", B: "B-refine", C: "C-audit", D: "D-sign" };
  return lines.map((line) => {
    const [second, agent, kind, stage, to] = line.split(" ");
    return { at: second * 1000, agent, kind, stage: names[stage], to: names[to], content: "text" };
  });
}

const upToD = [
  ...["1 writer ack A", "2 checker-1 sign A", "2 checker-1 lock A"],
  ...["3 editor ack B", "4 checker-1 sign B", "4 checker-1 lock B"],
  ...["5 checker-1 ack C", "6 deputy sign C", "6 deputy lock C"],
];
const done = ["10 lead sign D", "10 lead lock D"];

function lack(lines, { heard = true, listsMs = 0, content = "text" } = {}) {
  const group = { acts: actsOf(...upToD, ...lines), hub: { read: () => content }, output: "a.md" };
  return lackOfGrounds(group, "commit", () => heard, listsMs);
}

test("a pass needs four signatures and locks, on the content", () => {
  expect(lack(done)).toBeUndefined();
  expect(lack(done, { content: "other" })).toBe("a.md is not what was signed at B-refine");
});

test("a lock that was meant for C does not lock D, even in the second of D's signature", () => {
  expect(lack(["10 deputy lock C", "10 lead sign D"])).toBe("there is no lock of D-sign");
});

test("an objection stands until its author withdraws it, and a rejection until the rework", () => {
  expect(lack([...done, "11 deputy doubt D"])).toBe("deputy objected to D-sign");
  expect(lack([...done, "11 deputy doubt D", "12 editor withdraw D"])).toBe("deputy objected to D-sign");
  expect(lack([...done, "11 deputy doubt D", "12 deputy withdraw D"])).toBeUndefined();
  expect(lack([...done, "11 deputy reject D A", "12 checker-1 ack C"])).toBe("deputy rejected D-sign");
});

test("an objection that no webhook told of counts if the lists showed it by the last lock", () => {
  const unheard = { heard: false, listsMs: 2000 };
  expect(lack(["8 deputy doubt D", ...done], unheard)).toBe("deputy objected to D-sign");
  expect(lack(["9 deputy doubt D", ...done], unheard)).toBeUndefined();
  expect(lack(["10 deputy doubt D", ...done], { heard: false })).toBe("deputy objected to D-sign");
});

test("each failure must be earned, once, by the agent that it names", () => {
  const group = { acts: actsOf("1 editor fail B"), ignoredCalls: 1, refusals: ["not-signed"] };
  const timeout = (agent) => ({ kind: "timeout", cause: {}, agent });
  const content = (code) => ({ kind: "content", cause: { code }, agent: "editor" });
  expect(unfairBlame(group, [timeout("writer"), content("reported")])).toBeUndefined();
  expect(unfairBlame(group, [timeout("writer"), timeout("writer")])).toBe("writer has a failure for timeout");
  expect(unfairBlame(group, [timeout("editor")])).toBe("editor has a failure for timeout");
  expect(unfairBlame(group, [content("shortfall")])).toBe("editor has a failure for shortfall");
  expect(unfairBlame({ ...group, refusals: ["output-missing"] }, [])).toBe("it was refused with output-missing");
});
