import { createHash } from "node:crypto";
import type { RepoClient } from "../github/client/client.ts";
import { sameName } from "../protocol/identity/roster.ts";

export function digest(content: unknown): string {
  return createHash("sha256").update(JSON.stringify(content)).digest("hex").slice(0, 32);
}

/** The hidden last line by which the bot knows its own comment after a crash. */
export function marker(id: string): string {
  return `<!-- paidan:v1 ${id} -->`;
}

export function withMarker(body: string, id: string): string {
  return `${body.trimEnd()}\n\n${marker(id)}`;
}

export function withoutMarker(body: string): string {
  const start = body.lastIndexOf("<!-- paidan:v1 ");
  return start >= 0 && /^<!-- paidan:v1 \S+ -->\s*$/.test(body.slice(start)) ? body.slice(0, start).trimEnd() : body;
}

/** Anybody can copy a marker, so only the bot's own writing counts. */
async function findMarked<Item extends { body?: string | null; user: { login: string } | null }>(
  client: RepoClient,
  items: Item[],
  id: string,
): Promise<Item | undefined> {
  const bot = await client.github.botLogin();
  return items.find(({ body, user }) => sameName(user?.login, bot) && body?.includes(marker(id)));
}

export async function findComment(client: RepoClient, issue_number: number, id: string): Promise<number | undefined> {
  const comments = await client.list((rest, page) => rest.issues.listComments({ ...page, issue_number }));
  return (await findMarked(client, comments, id))?.id;
}

/** It looks among the bot's hundred newest issues. */
export async function findIssue(client: RepoClient, id: string): Promise<number | undefined> {
  const recent = { creator: await client.github.botLogin(), state: "all", per_page: 100 } as const;
  const issues = await client.read((rest, where) => rest.issues.listForRepo({ ...where, ...recent }));
  return (await findMarked(client, issues, id))?.number;
}
