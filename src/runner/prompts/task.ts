import type { TaskFacts } from "./facts.ts";
import { languageRule, material, materialRule, paragraphs, policySections, section } from "./parts.ts";

interface Diff {
  text: string;
  isWhole: boolean;
}

function duty({ kind, stage, agent, owner }: TaskFacts): string {
  if (kind === "write") {
    const audit = " This is an audit, so also give a verdict on the earlier stages. A rejection sends their work back.";
    return (
      "Do the work by changing files in the working folder. paidan commits them, opens the pull request and hands " +
      `them in, so do not commit or push.${stage === "C-audit" ? audit : ""}`
    );
  }
  const subject =
    stage === "D-sign"
      ? "You give the last signature, which covers the whole change."
      : owner === agent
        ? "You audit the work of the earlier stages."
        : `You judge what ${owner} has handed in.`;
  return (
    `${subject} The working folder holds the commit to be judged, and whatever you change there is thrown away. ` +
    "Approve only if the work does what the dispatches ask and keeps the policy. Otherwise reject it, and say what must change."
  );
}

function dispatchOf(facts: TaskFacts): string {
  const { kind, order, inputs, outputs, anyPath, expect } = facts;
  const named = outputs.filter((output) => !anyPath || output !== "commit");
  const places = [...named, ...(anyPath ? ["any file that no other task holds"] : [])].join(", ");
  const lines = [
    order && `Task: ${order}`,
    inputs.length > 0 && `Inputs: ${inputs.join(", ")}`,
    places && `Outputs: ${places}`,
    expect && `Expected (期望): ${expect}`,
  ];
  return section(
    "The dispatch",
    lines.filter(Boolean).join("\n"),
    kind === "write" && "Change nothing but the outputs. Any other change is undone, and the work comes back to you.",
    Object.entries(facts.foreignFiles)
      .map(([name, path]) => `${name} is in the working folder as ${path}.`)
      .join("\n"),
  );
}

/** D has no dispatch, and an audit's says little, so this is what they judge the work against. */
function earlierOrdersOf({ earlierOrders }: TaskFacts): string {
  return section(
    "The dispatches of the earlier stages",
    ...earlierOrders.map(({ stage, owner, order, outputs, expect }) => {
      const lines = [order, outputs.length > 0 && `Outputs: ${outputs.join(", ")}`, expect && `Expected: ${expect}`];
      return material(`${stage}, done by ${owner}`, lines.filter(Boolean).join("\n"));
    }),
  );
}

function feedbackOf({ feedback, keptFiles, conflicts, base }: TaskFacts): string {
  return section(
    "Why the work came back",
    material("Deal with each of these", feedback.join("\n\n")),
    keptFiles.length > 0 && "What your last run wrote within the outputs is in the working folder.",
    conflicts.length > 0 && material(`${base} was merged in. Settle the conflicts in`, conflicts.join("\n")),
  );
}

function questionsOf({ questions }: TaskFacts): string {
  return section(
    "What you have asked",
    ...questions.flatMap(({ message, answers = [] }) => [
      material("Your question", message),
      ...answers.map((answer) => material(`The answer of ${answer.agent}`, answer.message)),
      answers.length === 0 && "No answer came in time. Go on without one.",
    ]),
  );
}

function changeOf(facts: TaskFacts, diff: Diff | undefined): string {
  if (!diff) return "";
  return section(
    "The change",
    material(`The diff from ${facts.base}`, diff.text),
    !diff.isWhole && material("The diff is cut off. Read the rest in these files", facts.changed.join("\n")),
    "paidan checks counts, headings, forbidden words and named checks. Whether the content is right, and anything " +
      "else that is expected, such as tone or persona, is yours to judge.",
    material("It could not read these outputs as text, and checked nothing in them", facts.unchecked.join("\n")),
  );
}

export function taskPrompt(facts: TaskFacts, diff?: Diff): string {
  const { agent, task, stage, hub, findings, lessons } = facts;
  return paragraphs(
    `You are ${agent}, an agent of a team that paidan coordinates. This is stage ${stage} of task #${task} in ${hub}.`,
    duty(facts),
    `${materialRule} ${languageRule(facts.language)}`,
    dispatchOf(facts),
    earlierOrdersOf(facts),
    feedbackOf(facts),
    questionsOf(facts),
    policySections(facts),
    section("The issue", material(`#${task}`, paragraphs(facts.title, facts.text))),
    section("Earlier reviews", ...findings.map((each) => material(`${each.agent} at ${each.stage}`, each.text))),
    section(
      "Lessons and failures",
      material(
        "From this task and others like it",
        lessons.map((each) => `#${each.task} ${each.kind}: ${each.text}`).join("\n"),
      ),
    ),
    section(
      "What is missing",
      material("These could not be supplied", [...facts.missing, ...facts.omitted].join("\n")),
    ),
    changeOf(facts, diff),
  );
}
