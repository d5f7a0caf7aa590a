import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseReceivers, readReceivers } from "../../src/notify/receivers.ts";
import { readNotifySettings } from "../../src/server/notifications.ts";
import { scratch } from "../cli/run.ts";

const url = "https://chat.example/hook/hush-hush";
const clean = `- kind: feishu\n  url: ${url}\n  secret: "0123"\n  repo: acme/collab\n  digest: "08:30"\n`;
const read = (text) => parseReceivers(text, "notify.yml").map(({ name: _, ...receiver }) => receiver);

test.each([
  ["Windows line ends, a title and a fence", `# 通知\n\n\`\`\`yaml\n${clean}\`\`\`\n`.replaceAll("\n", "\r\n")],
  ["Chinese punctuation", `- kind：飞书\n  url：${url}\n  secret：“0123”\n  repo：acme/collab\n  digest：8：30`],
  [
    "other case, no quotes",
    `- Kind: Lark\n  URL:${url} \n  secret: 0123\n  repo: acme/collab\n  digest: 8:30\n  timezone:`,
  ],
  ["the repository's address", clean.replace("acme/collab", "https://github.com/acme/collab.git")],
  ["JSON", JSON.stringify([{ kind: "feishu", url, secret: "0123", repo: "acme/collab", digest: "08:30" }])],
])("a file with %s reads as the clean one", (_, text) => {
  expect(read(text)).toEqual(read(clean));
  expect(read(text)).toMatchObject([{ kind: "feishu", url, secret: "0123", digest: "08:30" }]);
});

test("the digest is at nine unless it is off, and an empty file has no receivers", () => {
  const digests = read(`- { kind: slack, url: "${url}" }\n- { kind: slack, url: "${url}", digest: Off }`);
  expect(digests.map(({ digest }) => digest)).toEqual(["09:00", undefined]);
  expect(read("# none yet\n")).toEqual([]);
});

test.each([
  [`kind: slack\nurl: ${url}`, ":1: expected a list"],
  [`- ${url}`, ":1: expected kind and url"],
  [`- kind: teams\n  url: ${url}`, ":1: kind: expected one of feishu"],
  [`- kind: constructor\n  url: ${url}`, ":1: kind: expected one of feishu"],
  [`${clean}- kind: slack`, ":6: url: expected the webhook's address"],
  ["- kind: slack\n  url: chat.example/hush-hush", ":2: url: expected an address that starts with https://"],
  ["- kind: slack\n  url: https://me:hush-hush@chat.example/", ":2: url: expected an address"],
  [`- kind: slack\n  url: ${url}\n  secrets: hush-hush`, ":3: no such key"],
  [`- kind: webhook\n  url: ${url}\n  secret: whsec_hush-hush`, ":3: secret: expected Base64"],
  [`- kind: slack\n  url: ${url}\n  secret: *hush-hush`, "Put it in quotes"],
  [`- kind: slack\n  url: ${url}\n  repo: [a/b, c/d]`, ":3: repo: expected one repository"],
  [`- kind: slack\n  url: ${url}\n  digest: 25:00`, ":3: digest: expected a time"],
  [`- kind: slack\n  url: ${url}\n  timezone: Beijing`, ":3: timezone: expected a time zone"],
  [`- kind: slack\n url: ${url}`, ":2: this is not valid YAML"],
  [clean.repeat(101), "over 100 receivers"],
])("bad file %# is refused by its line, and no secret is repeated", (text, cause) => {
  expect(() => read(text)).toThrow(cause);
  expect(() => read(text)).not.toThrow(/hush/);
});

test("PAIDAN_NOTIFY names a file of text, of 64 KB at most", () => {
  const path = join(scratch(), "notify.yml");
  writeFileSync(path, `\ufeff${clean}`, "utf16le");
  expect(readReceivers(path)).toHaveLength(1);
  writeFileSync(path, "#".repeat(70_000));
  expect(() => readReceivers(path)).toThrow("over 64 KB");
  expect(() => readNotifySettings({ PAIDAN_NOTIFY: url })).toThrow(
    /^PAIDAN_NOTIFY is not valid: expected the path(?!.*hush)/,
  );
  expect(readNotifySettings({ PAIDAN_NOTIFY: " " })).toBeUndefined();
});
