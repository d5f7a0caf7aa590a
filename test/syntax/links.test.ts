import { expect, test } from "vitest";
import { sessionIdOf, taskReferences } from "../../src/syntax/task-references.ts";

test.each([
  ["任务: #12", [{ number: 12, form: "task" }]],
  ["intro\r\n- **任務：** ＃12", [{ number: 12, form: "task" }]],
  ["Task: acme/collab#12", [{ repo: "acme/collab", number: 12, form: "task" }]],
  ["task: https://github.com/acme/collab/issues/12", [{ repo: "acme/collab", number: 12, form: "task" }]],
  [
    "This Fixes #3, closes: #4, fixes #3",
    [
      { number: 3, form: "closing" },
      { number: 4, form: "closing" },
    ],
  ],
  ["> quoted\nfixes #1\n\n`fixes #2` <!--\n任务: #3\n-->\n```\nfixes #4\n```\n\n    fixes #5", []],
  ["prefixes #1, see #2, 子任务: #3", []],
])("finds the tasks in %j", (body, references) => {
  expect(taskReferences(body)).toEqual(references);
});

test.each([
  ["bifrostSkillArch", "bifrostSkillArch"],
  [" bifrost架构：怎么分层", "bifrost架构"],
  ["Bifrost is down", undefined],
  ["bifrostSkill-Arch", undefined],
  ["about bifrostArch", undefined],
])("the session of %j is %j", (title, id) => {
  expect(sessionIdOf(title)).toBe(id);
});
