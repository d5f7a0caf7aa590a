import { expect, test } from "vitest";
import { approves, roster, startRig } from "../runner/rig.ts";
import { modelServer } from "../support/model-server.ts";
import { dispatchText } from "../support/team.ts";

test("an audit that writes a report knows what was ordered, can reject, and never signs itself without a verdict", async () => {
  const rig = await startRig({ config: `${roster}selfSign: true\n` });
  const call = (name: string, input: object) => ({ calls: [{ name, input }] });
  const model = await modelServer([
    call("write_file", { path: "reviews/1.md", content: "Unfit to print." }),
    call("finish", { message: "See the report." }),
    call("finish", { verdict: "reject", message: "No rain." }),
  ]);
  const issue = await rig.dispatch({ task: "Describe the rain", output: "a.md" });
  const later = [
    { agent: "editor", task: "Polish", output: "a.md", signer: "checker" },
    { agent: "auditor", task: "Audit", output: "reviews/1.md", signer: "auditor" },
  ];
  rig.lead.comment(issue, later.map((fields) => dispatchText(fields)).join("\n\n"));
  await rig.work({
    writer: "echo text > a.md",
    editor: "[ $run = 1 ] || sleep 600",
    checker: approves,
    auditor: { use: "model", baseUrl: `${model.url}/v1`, model: "scripted" },
  });
  expect(await rig.seen("Rejected")).toMatchObject([{ stage: "C-audit", reason: "No rain." }]);
  expect((await rig.events("Signed")).map(({ stage }) => stage)).toEqual(["A-draft", "B-refine"]);
  const { messages, tools } = model.requests[0].body;
  expect(messages[0].content).toMatch(
    /A-draft, done by writer:\n```material\nDescribe the rain.*B-refine, done by editor/s,
  );
  expect(tools.find((tool) => tool.function.name === "finish").function.parameters.properties).toHaveProperty(
    "verdict",
  );
});
