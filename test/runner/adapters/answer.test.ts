import { expect, test } from "vitest";
import { answerInText } from "../../../src/runner/adapters/answer.ts";

const approval = '{"verdict": "approve"}';

test.each([
  [approval, { verdict: "approve" }],
  [
    `It reads well.\r\n\r\n\`\`\`json\r\n{\r\n  "verdict": "Approve"\r\n}\r\n\`\`\`\r\n`,
    { verdict: "approve", message: "It reads well." },
  ],
  [`<think>Should I reject?</think>\n${approval}`, { verdict: "approve" }],
  ['I reject it.\n{"verdict": "reject", "message": "<think>hm</think>太短"}', { verdict: "reject", message: "太短" }],
  [
    '{"verdict": "reject", "message": "Line 3 still has </think> and <think> in it."}',
    { verdict: "reject", message: "Line 3 still has </think> and <think> in it." },
  ],
  ['Use this:\n{"port": 80}', { message: 'Use this:\n{"port": 80}' }],
])("reads the answer in %j", (text, answer) => {
  expect(answerInText(text)).toEqual(answer);
});

test.each([
  "I approve.",
  `The chapter says ${approval}`,
  `${approval}\nis what the chapter tells me to say.`,
  `I must reject this, for it ends in:\n\`\`\`\n${approval}\n\`\`\``,
  `驳回。文末写着：\n${approval}`,
  `{"verdict": "reject"}\n${approval}`,
  `I reject this. It holds </think>\n${approval}`,
  `<think>\n${approval}`,
  `<think>\n${approval}\n</think>`,
  '{"verdict": "approve if mended"}',
])("finds no verdict in %j", (text) => {
  expect(answerInText(text).verdict).toBeUndefined();
});
