import { createHmac } from "node:crypto";
import type { Instant } from "../protocol/model/values.ts";
import { reportWithin } from "../render/digest.ts";
import type { Message } from "./messages.ts";
import { isBase64, type Receiver, type ReceiverKind } from "./receivers.ts";

export interface Letter {
  /** The same at every try. */
  id: string;
  message: Message;
  now: Instant;
}

export interface Post {
  url: string;
  body: string;
  headers?: Record<string, string>;
}

export interface Service {
  /** The least time between two posts to one address. */
  gapMs: number;
  /** These answer 200 whatever happens, and say in JSON whether they took the message. */
  answersInJson?: {
    /** The codes that mean "too many messages", and how long to stay away then. */
    limitCodes: number[];
    limitMs: number;
  };
  /** The whole of its answer when it takes a message. */
  receipt?: string;
  /** What to look at when it refuses a message. */
  advice: string;
  post(receiver: Receiver, letter: Letter): Post;
}

/** Short enough for a phone, and well within what Feishu, DingTalk and Slack take. */
const chatBytes = 3900;
const wecomBytes = 2048;

function hmac(key: string | Buffer, text: string): string {
  return createHmac("sha256", key).update(text).digest("base64");
}

function secondsAt(now: Instant): string {
  return `${Math.floor(now / 1000)}`;
}

/** The libraries of Standard Webhooks read a secret as Base64. One that can't be read so is the key as it stands. */
function webhookKey(secret: string): Buffer {
  const encoded = secret.replace(/^whsec_/, "");
  return isBase64(encoded) ? Buffer.from(encoded, "base64") : Buffer.from(secret);
}

// Every chat message is of the plain-text type, in which the least is read as markup.
export const services: Record<ReceiverKind, Service> = {
  feishu: {
    gapMs: 650,
    answersInJson: { limitCodes: [11232], limitMs: 60_000 },
    advice: "Check url, secret and this machine's clock. If the bot has keywords, one of them must be paidan.",
    post({ url, secret }, { message, now }) {
      const timestamp = secondsAt(now);
      const signature = secret && { timestamp, sign: hmac(`${timestamp}\n${secret}`, "") };
      const content = { text: reportWithin(message.report, chatBytes) };
      return { url, body: JSON.stringify({ ...signature, msg_type: "text", content }) };
    },
  },
  dingtalk: {
    gapMs: 3200,
    answersInJson: { limitCodes: [130101, 410100], limitMs: 600_000 },
    advice: "Check url, secret and this machine's clock. If the bot has keywords, one of them must be paidan.",
    post({ url, secret }, { message, now }) {
      const address = new URL(url);
      if (secret) {
        address.searchParams.set("timestamp", `${now}`);
        address.searchParams.set("sign", hmac(secret, `${now}\n${secret}`));
      }
      const text = { content: reportWithin(message.report, chatBytes) };
      return { url: address.href, body: JSON.stringify({ msgtype: "text", text }) };
    },
  },
  wecom: {
    gapMs: 3200,
    answersInJson: { limitCodes: [45009], limitMs: 60_000 },
    advice: "Check that url is the bot's whole address, with its key.",
    post: ({ url }, { message }) => ({
      url,
      body: JSON.stringify({ msgtype: "text", text: { content: reportWithin(message.report, wecomBytes) } }),
    }),
  },
  slack: {
    gapMs: 1100,
    receipt: "ok",
    advice: "Check that url is the whole address of an incoming webhook, and that its channel still exists.",
    post({ url }, { message }) {
      const text = reportWithin(message.report, chatBytes).replaceAll("&", "&amp;");
      return { url, body: JSON.stringify({ text, mrkdwn: false, unfurl_links: false, unfurl_media: false }) };
    },
  },
  webhook: {
    gapMs: 1000,
    advice: "Check url, and that the receiver has the same secret.",
    post({ url, secret }, { id, message: { version, type, at, report, data }, now }) {
      const body = JSON.stringify({
        version,
        type,
        timestamp: at,
        data: { ...data, text: reportWithin(report, chatBytes) },
      });
      const timestamp = secondsAt(now);
      const signature = secret && {
        "webhook-signature": `v1,${hmac(webhookKey(secret), `${id}.${timestamp}.${body}`)}`,
      };
      return { url, body, headers: { "webhook-id": id, "webhook-timestamp": timestamp, ...signature } };
    },
  },
};
