import { withoutInvisibles } from "./text.ts";

const candidate = new RegExp(
  [
    String.raw`(?<![a-z\d/])/(?:ack|sign|lock|unlock|reject|withdraw|fail|cancel|lesson|status|help|bifrost)(?![a-z\d])`,
    String.raw`@(?:ack|stage|owner|signer|lock|evidence|timestamp)(?![a-z\d])`,
    String.raw`(?:派[单單]|[签簽]字人|dispatch|signer)[ \t*_\x60\]】]{0,12}(?:[:(|/\r\n]|$)`,
    "[协協]作[汇匯彙][总總]",
  ].join("|"),
  "i",
);

function plain(text: string): string {
  return withoutInvisibles(text).normalize("NFKC");
}

/** A cheap filter: when it says no, the text holds no request and no problem. */
export function mayHoldRequest(text: string): boolean {
  return candidate.test(plain(text));
}

/** A guess at what a comment does, good only for ordering acts that GitHub stamped with the same second. */
export function roughOrder(text: string): "lock" | "sign" | "other" {
  const typed = plain(text);
  if (/(?<![a-z\d/])\/reject(?![a-z\d])/i.test(typed)) return "other";
  if (/(?<![a-z\d/])\/sign(?![a-z\d])|@evidence(?![a-z\d])/i.test(typed)) return "sign";
  return /(?<![a-z\d/])\/lock(?![a-z\d])/i.test(typed) ? "lock" : "other";
}
