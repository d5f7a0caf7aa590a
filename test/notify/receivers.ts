import { createHmac } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { lookMs } from "../../src/notify/notifier.ts";
import { scratch } from "../cli/run.ts";
import { startTeam } from "../support/team.ts";

export const kinds = ["feishu", "dingtalk", "wecom", "slack", "webhook"];
export const addressKey = "0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9";
const signingSecret = "SEC6c1f0e5a9b7d4c3e2f1a";
const webhookSecret = `whsec_${Buffer.from("a key of thirty-two bytes or so..").toString("base64")}`;
const hourMs = 3_600_000;

const digest = (key, message) => createHmac("sha256", key).update(message).digest("base64");

/** Each service's side, from its documentation: `read` gives the text of a post that it accepts. */
const imitations = {
  feishu: {
    path: `/open-apis/bot/v2/hook/${addressKey}`,
    secret: signingSecret,
    perMinute: 100,
    read: ({ json, now }) =>
      json.msg_type === "text" &&
      Math.abs(json.timestamp * 1000 - now) < hourMs &&
      json.sign === digest(`${json.timestamp}\n${signingSecret}`, "") &&
      json.content.text,
    taken: { body: { code: 0, msg: "success" } },
    refused: { body: { code: 19021, msg: "sign match fail" } },
  },
  dingtalk: {
    path: `/robot/send?access_token=${addressKey}`,
    secret: signingSecret,
    perMinute: 20,
    read: ({ json, query, now }) =>
      json.msgtype === "text" &&
      query.access_token === addressKey &&
      Math.abs(query.timestamp - now) < hourMs &&
      query.sign === digest(signingSecret, `${query.timestamp}\n${signingSecret}`) &&
      json.text.content,
    taken: { body: { errcode: 0, errmsg: "ok" } },
    refused: { body: { errcode: 310000, errmsg: "sign not match" } },
  },
  wecom: {
    path: `/cgi-bin/webhook/send?key=${addressKey}`,
    perMinute: 20,
    read: ({ json, query }) =>
      json.msgtype === "text" &&
      query.key === addressKey &&
      Buffer.byteLength(json.text.content) <= 2048 &&
      json.text.content,
    taken: { body: { errcode: 0, errmsg: "ok" } },
    refused: { body: { errcode: 93000, errmsg: "invalid webhook url" } },
  },
  slack: {
    path: `/services/T0/B0/${addressKey}`,
    perMinute: 60,
    read: ({ json, path }) => path.endsWith(addressKey) && json.text,
    taken: { body: "ok" },
    refused: { status: 403, body: "invalid_token" },
  },
  webhook: {
    path: "/paidan",
    secret: webhookSecret,
    perMinute: 60,
    // The library's `verify` reads the real clock, and the team's clock runs ahead of that.
    read: ({ json, body, headers, now }) =>
      Math.abs(headers["webhook-timestamp"] * 1000 - now) < 300_000 &&
      headers["webhook-signature"] ===
        new Webhook(webhookSecret).sign(headers["webhook-id"], new Date(headers["webhook-timestamp"] * 1000), body) &&
      json.data.text,
    taken: { status: 204, body: "" },
    refused: { status: 401, body: "bad signature" },
  },
};

/**
 * A service on loopback that checks each signature. `posts` has all that came, and `texts` what it took.
 * Set `answer` to a function of the post to replace its answer, with `{ status, headers, body }` or a promise of that.
 */
export async function startReceiver(kind: string, now = Date.now) {
  const { path, secret, perMinute, read, taken, refused } = imitations[kind];
  const receiver = { kind, now, perMinute, posts: [], texts: [], answer: undefined, entry: undefined };
  const server = createServer(async (request, response) => {
    const [url, body] = [new URL(request.url, "http://127.0.0.1"), await text(request)];
    const query = Object.fromEntries(url.searchParams);
    const post = {
      path: url.pathname,
      query,
      headers: request.headers,
      body,
      json: JSON.parse(body),
      now: receiver.now(),
    };
    receiver.posts.push(post);
    const replaced = await receiver.answer?.(post);
    const message = !replaced && read(post);
    if (message) receiver.texts.push(message);
    const answer = replaced ?? (message ? taken : refused);
    response.writeHead(answer.status ?? 200, answer.headers);
    response.end(typeof answer.body === "object" ? JSON.stringify(answer.body) : answer.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  receiver.entry = { kind, url: `http://127.0.0.1:${server.address().port}${path}`, secret };
  return receiver;
}

export function fileOf(entries: object[]): string {
  const path = join(scratch(), "notify.yml");
  writeFileSync(path, stringify(entries));
  return path;
}

/** A team whose server notifies a receiver of each of these kinds. `tick` lets time pass, and the notifier do its work. */
export async function notifiedTeam(wanted: string[], { entry = {}, env = {}, ...options } = {}) {
  const receivers = await Promise.all(wanted.map((kind) => startReceiver(kind)));
  const PAIDAN_NOTIFY = fileOf(receivers.map((receiver) => ({ ...receiver.entry, digest: "off", ...entry })));
  const team = await startTeam({ ...options, env: { PAIDAN_NOTIFY, ...env } });
  for (const receiver of receivers) receiver.now = () => team.clock.time;
  const tick = async (ms = lookMs) => {
    await team.pass(ms);
    await team.service.notifier.tick();
    await team.service.notifier.idle();
  };
  /** Long enough for a burst to count as over. */
  const quiet = async () => {
    await tick();
    await tick();
  };
  await tick();
  return { team, receivers, receiver: receivers[0], tick, quiet };
}
