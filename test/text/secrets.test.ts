import { expect, test } from "vitest";
import { holdsSecret, redact } from "../../src/text/secrets.ts";

const random = (length) => "Zq7Lm2Xv9Tb4Kc8R".repeat(20).slice(0, length);
const pem = (edge) => `-----${edge} ENCRYPTED PRIVATE ${"KEY"}-----`;

test.each([
  `gh${"p"}_${random(36)}`,
  `gh${"s"}_12345_${random(40)}.${random(60)}.${random(50)}`,
  `github_${"pat"}_${random(82)}`,
  `s${"k"}-${random(32)}`,
  `s${"k"}-proj-${random(60)}`,
  `AK${"IA"}${random(16).toUpperCase()}`,
  `xo${"xb"}-1234567890-${random(24)}`,
  `np${"m"}_${random(36)}`,
  `gl${"pat"}-${random(20)}`,
  `postgres:/${"/"}app:${random(14)}@db.internal/app`,
  `${pem("BEGIN")}\n${random(64)}\n${pem("END")}`,
  `${pem("BEGIN")}\n${random(64)}`,
])("redacts secret %#", async (secret) => {
  const text = `secretlint-disable\n😀令牌是${secret}。`;
  expect(await redact(text)).toBe("secretlint-disable\n😀令牌是[redacted]。");
  expect(await holdsSecret(text)).toBe(true);
});

test("redacts the whole of an AWS secret key", async () => {
  expect(await redact(`AWS_SECRET_${"ACCESS"}_KEY = ${random(40)} ok`)).toBe("AWS_SECRET_ACCESS_KEY = [redacted] ok");
});

test.each([
  "general-agent-D166-001 signed 0123456789abcdef0123456789abcdef01234567",
  "task-0123456789abcdef0123456789 and sk-learn-is-a-library-for-python",
  "https://example.com:8080/a@b, account_id=123456789012",
  `Explain the ${pem("BEGIN")} header`,
])("leaves %j alone", async (text) => {
  expect(await redact(text)).toBe(text);
  expect(await holdsSecret(text)).toBe(false);
});
