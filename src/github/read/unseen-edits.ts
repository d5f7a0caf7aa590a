import { sameName } from "../../protocol/identity/roster.ts";
import type { Account, Instant } from "../../protocol/model/values.ts";
import type { RepoClient } from "../client/client.ts";
import { patienceMs } from "../client/lag-tolerance.ts";
import { type Incoming, keyOf } from "../webhooks/inbox-payloads.ts";
import { type EditHistory, type Revision, readEditHistories } from "./edit-history.ts";
import type { Seen, TextNote } from "./seen.ts";
import { type AuthoredText, editItem, editKey, noteOf, type TextEdit, textDigest } from "./texts.ts";

/** A text as a list shows it, which does not say who has edited it. */
export interface Listed extends AuthoredText {
  node: string;
  text: string;
  /** When others could first see it. */
  createdAt: Instant;
  updatedAt: Instant;
  /** Its stamps raise no question. */
  seemsUnedited: boolean;
  /** Whether, if it is new, its history is worth a call. */
  isWorthAsking: boolean;
  /** The act that it was with this as its first text. `edited` is undefined if nobody asked. */
  first(text: string, edited: boolean | undefined): Promise<Incoming[]>;
}

interface Question {
  listed: Listed;
  isNew: boolean;
  note?: TextNote;
}

// GitHub's stamps for one change can differ by a second between REST, GraphQL and webhooks.
const slackMs = 2000;
const webhookLate = { withinMs: 60_000, waitMs: 5000 };

function isComment({ kind }: AuthoredText): boolean {
  return kind === "comment" || kind === "diff";
}

function hasChanged({ listed, note }: Question): boolean {
  return textDigest(listed.text) !== (note?.digest ?? "");
}

function isOpen(question: Question, seen: Seen): boolean {
  const { listed, isNew, note } = question;
  if (isNew) return listed.isWorthAsking;
  if (!isComment(listed)) return hasChanged(question) && (note !== undefined || listed.createdAt >= seen.ignoreBefore);
  const hasMoved = listed.updatedAt > Math.max(note?.at ?? 0, listed.createdAt + slackMs, seen.ignoreBefore - 1);
  return hasChanged(question) ? listed.updatedAt >= seen.ignoreBefore : hasMoved && seen.isAgent(listed.author);
}

function sameText(a: string | undefined, b: string): boolean {
  return a?.replaceAll("\r\n", "\n").trim() === b.replaceAll("\r\n", "\n").trim();
}

function editorOf({ editor }: Revision, author: Account): Account {
  if (!editor) return { id: 0, login: "ghost" };
  const { id, login } = editor;
  // GraphQL leaves `[bot]` off a login.
  const isAuthor = id === undefined ? sameName(login, author.login.replace(/\[bot\]$/, "")) : id === author.id;
  return isAuthor ? author : { id: id ?? 0, login };
}

/** Of the edits that hold no command, only the author's last can matter. Those that a webhook brought are left out. */
async function itemsOfEdits(listed: Listed, edits: TextEdit[], seen: Seen): Promise<Incoming[]> {
  const last = edits.findLast(({ editor }) => editor.id === listed.author.id);
  const kept = edits.filter((edit) => edit === last || textDigest(edit.text) !== "");
  const keysOf = ({ at, text }: TextEdit): string[] => [-1000, 0, 1000].map((off) => editKey(listed, at + off, text));
  const known = await seen.acts(kept.flatMap(keysOf));
  const unseen = kept.filter((edit) => !keysOf(edit).some((key) => known.has(key)));
  return Promise.all(unseen.map((edit) => editItem(listed, edit)));
}

/** Undefined if the part of the history that is needed is missing. */
async function replay(question: Question, history: EditHistory, seen: Seen): Promise<Incoming[] | undefined> {
  const { listed, isNew, note } = question;
  const { author, createdAt } = listed;
  const { revisions, isWhole } = history;
  // Edits to a comment in a pending review are made before anybody else can see it.
  const isFirst = ({ at }: Revision, index: number): boolean =>
    index === 0 || (listed.kind === "diff" && at < createdAt);
  const isSettled = (revision: Revision, index: number): boolean =>
    isFirst(revision, index) || (!isNew && revision.at < (note?.at ?? 0) - slackMs);
  const start = revisions.findLastIndex(isSettled);
  const [first, ...later] = revisions.slice(start);
  if (!first || [first, ...later].some(({ text }) => text === undefined)) return undefined;
  const isForeign = (revision: Revision): boolean => editorOf(revision, author).id !== author.id;
  if (isNew && (!isWhole || isForeign(first) || first.at > createdAt + slackMs)) return undefined;
  const edits = later.map((revision, index): TextEdit => {
    const earlier = revisions.slice(0, start + index + 1);
    const [before = "", text = ""] = [earlier.at(-1)?.text, revision.text];
    return {
      editor: editorOf(revision, author),
      at: revision.at,
      before,
      text,
      late: true,
      edited: earlier.some(isForeign),
    };
  });
  const { text = "", at } = later.at(-1) ?? first;
  const reached = sameText(text, listed.text)
    ? noteOf(listed, listed.text, listed.updatedAt)
    : noteOf(listed, text, at);
  seen.notes.push({ ...reached, at: Math.max(reached.at, at), foreign: revisions.some(isForeign) });
  const original = isNew ? await listed.first(first.text ?? "", false) : [];
  return [...original, ...(await itemsOfEdits(listed, edits, seen))];
}

/** With no history, a text that may have been edited counts as edited by somebody else. */
async function assumeWorst(client: RepoClient, question: Question, isEdited: boolean, seen: Seen): Promise<Incoming[]> {
  const { listed, isNew, note } = question;
  const { text, author: editor, createdAt, updatedAt } = listed;
  const now = client.github.now();
  const at = listed.kind === "review" && !isNew ? now : updatedAt;
  // With no note it may have been taken in before notes were kept, so only a comment's stamps can show a change.
  const hasEdit = isNew
    ? isComment(listed) && at > createdAt + slackMs
    : note !== undefined || (isComment(listed) && !listed.seemsUnedited);
  const inDoubt = isNew ? isEdited : hasEdit && hasChanged(question);
  const edit = { editor, at, before: "", text: inDoubt ? text : "", late: true, edited: true };
  const found = [
    ...(isNew ? await listed.first(text, isEdited) : []),
    ...(hasEdit ? await itemsOfEdits(listed, [edit], seen) : []),
  ];
  // Its webhook would settle the matter, and may be on its way.
  const isAwaited = client.github.hearsWebhooks && now - at < webhookLate.withinMs;
  seen.notes.push({ ...noteOf(listed, text, at), foreign: inDoubt && !isAwaited });
  const mayWait = ({ body }: Incoming): boolean => inDoubt && isAwaited && "text" in body && body.text !== "";
  return found.map((item) => (mayWait(item) ? { ...item, dueAt: now + webhookLate.waitMs } : item));
}

async function answer(
  client: RepoClient,
  question: Question,
  history: EditHistory | undefined,
  seen: Seen,
): Promise<Incoming[]> {
  const { listed, isNew } = question;
  if (history?.revisions.length === 0) {
    if (sameText(history.body ?? listed.text, listed.text)) {
      seen.notes.push(noteOf(listed, listed.text, listed.updatedAt));
      return isNew ? listed.first(listed.text, false) : [];
    }
    client.github.tolerance.waitOut(`the history of ${listed.node} lacks its text`, patienceMs.absence);
  }
  const replayed = history && (await replay(question, history, seen));
  return replayed ?? assumeWorst(client, question, history !== undefined || !listed.seemsUnedited, seen);
}

/** What the inbox lacks of these texts: each as it was first written, and its edits. */
export async function unseenTexts(client: RepoClient, texts: Listed[], seen: Seen): Promise<Incoming[]> {
  const keyed = texts.map((listed) => ({ listed, key: keyOf(listed.kind, listed.repo, listed.id) }));
  const keys = keyed.map(({ key }) => key);
  const [known, notes] = await Promise.all([seen.acts(keys), seen.texts(keys)]);
  const questions = keyed.map(
    ({ listed, key }): Question => ({
      listed,
      isNew: !known.has(key) && listed.createdAt >= seen.ignoreBefore,
      note: notes.get(key),
    }),
  );
  const open = new Set(questions.filter((question) => isOpen(question, seen)));
  const nodes = [...open].map(({ listed }) => listed.node).filter((node) => node !== "");
  const histories = await readEditHistories(client, nodes);
  const found: Incoming[] = [];
  for (const question of questions) {
    const { listed, isNew } = question;
    if (open.has(question)) found.push(...(await answer(client, question, histories.get(listed.node), seen)));
    else if (isNew) {
      found.push(...(await listed.first(listed.text, undefined)));
      if (!isComment(listed) || textDigest(listed.text) !== "")
        seen.notes.push(noteOf(listed, listed.text, listed.updatedAt));
    }
  }
  return found;
}
