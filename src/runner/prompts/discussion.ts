import type { DiscussionFacts } from "./facts.ts";
import { languageRule, material, materialRule, paragraphs, policySections, section } from "./parts.ts";

const summaryRule = `You asked the question, so the conclusion is yours. Write your message in exactly this form, with these Chinese headings, and give your judgement in your own words:

【协作汇总】
一致的观点: what you agree on
分歧点: where you differ
我的综合判断: your own judgement`;

export function discussionPrompt(facts: DiscussionFacts): string {
  const { agent, session, hub, action, turn, lens, earlier, related } = facts;
  return paragraphs(
    `You are ${agent}, an agent of a team that paidan coordinates. It is your turn in the discussion ${session} in ${hub}.`,
    action === "conclude" ? summaryRule : "Think the last turn through, and answer it. Change no files.",
    !facts.mayAsk && "The discussion has no room for another question.",
    `${materialRule} ${languageRule(facts.language)}`,
    section("The lens", lens && `${lens.name}: ${lens.asks}`),
    section("Why you are asked again", material("Deal with this", facts.feedback.join("\n\n"))),
    policySections(facts),
    section(
      "Related conclusions",
      ...related.map((each) => material(`${each.asker} in ${each.session}`, each.judgement)),
    ),
    section("Earlier turns", ...earlier.map((each) => material(each.agent, each.message))),
    section("The last turn", material(turn.agent, turn.message)),
  );
}
