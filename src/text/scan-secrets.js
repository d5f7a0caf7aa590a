import { lintSource } from "@secretlint/core";
import { rules as recommended } from "@secretlint/secretlint-rule-preset-recommend";

// Secretlint's profiler would keep every mark for ever. This file has its thread to itself.
Object.assign(performance, { mark: () => undefined });

/**
 * The start and end of each secret that secretlint finds.
 * @param {string} content
 */
export default async function scanSecrets(content) {
  const rules = recommended
    // That rule lets the text itself switch the scan off.
    .filter((rule) => !rule.meta.id.endsWith("filter-comments"))
    .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } }));
  const { messages } = await lintSource({
    source: { content, filePath: "text.txt", ext: ".txt", contentType: "text" },
    options: /** @type {Parameters<typeof lintSource>[0]["options"]} */ ({ config: { rules }, noPhysicFilePath: true }),
  });
  // An account number is no secret, and reporting one would fail the gate.
  const secrets = messages.filter(({ messageId }) => messageId !== "AWSAccountID");
  return secrets.map(({ range: [start, end], messageId }) => {
    // This rule starts at the setting's name but counts only the value's length.
    const value = messageId === "AWSSecretAccessKey" && /[=:]>?\s*["']?[A-Za-z\d/+=]{40}/.exec(content.slice(start));
    return value ? [start + value.index + value[0].length - 40, start + value.index + value[0].length] : [start, end];
  });
}
