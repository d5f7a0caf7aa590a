import { countTokens } from "gpt-tokenizer";

/** @param {string} text */
export default function tokensIn(text) {
  // The cost is quadratic in an unbroken run, so runs longer than any real word or clause are cut.
  const parts = text.replace(/[\p{L}\p{M}]{200}|\s{200}|[^\s\p{L}\p{N}]{200}/gu, "$&\uffff").split("\uffff");
  return parts.reduce((sum, part) => sum + countTokens(part, { disallowedSpecial: new Set() }), 0);
}
