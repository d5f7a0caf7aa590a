import { stagesOfFlow } from "../../protocol/flows/roster-flows.ts";
import { checksNamedIn } from "../../protocol/gate/named-checks.ts";
import type { Roster } from "../../protocol/identity/roster.ts";
import { type Finding, warning } from "./findings.ts";

const readsAsCheck = /^(?:checks?[\s:：]|[检檢]查)[\s:：]*[\w./-]+$/i;

/** `check spelling` is fair text for a signer, so a check that the roster does not list can only be warned of. */
export function checkFlows(roster: Roster): Finding[] {
  return Object.entries(roster.flows ?? {}).flatMap(([name, flow]) =>
    stagesOfFlow(flow).flatMap(({ key, step: { expect = "" } }) => {
      if (!readsAsCheck.test(expect) || checksNamedIn(expect, roster).length > 0) return [];
      const message = `flows.${name}.${key} expects "${expect}", which names none of the roster's checks. The bot will not wait for it.`;
      return warning("roster", message, "If it is a CI job, add its name under checks.");
    }),
  );
}
