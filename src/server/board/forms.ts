import { randomUUID } from "node:crypto";
import type { Context } from "hono";
import { html } from "hono/html";
import { timingSafeEqual } from "hono/utils/buffer";
import type { Caller } from "../api/caller.ts";
import { textWithin } from "../body.ts";
import type { Html, PageRequest, SignedIn, SignedInRequest } from "./page-request.ts";
import { isFromElsewhere } from "./visitor.ts";

/** The largest plan fits, though a form spends three bytes on each byte of Chinese. */
export const maxFormBytes = 4 * 1024 * 1024;

/** What a form said, and why it was not obeyed. The page is drawn again with both, so that nothing typed is lost. */
export interface Refused {
  form: URLSearchParams;
  status: 400 | 403 | 409 | 422;
  cause: string;
  next?: string;
}

export function hidden(name: string, value: string): Html {
  return html`<input type="hidden" name="${name}" value="${value}">`;
}

/** `key` is new with each page, so a form that is sent twice counts once. */
export function postForm({ formToken }: SignedIn, action: string, content: Html): Html {
  return html`<form method="post" action="${action}">${hidden("form-token", formToken)}${hidden("key", randomUUID())}${content}</form>`;
}

export function textArea(label: string, name: string, value: string, rows: number, isRequired = false): Html {
  // A parser drops the line break that follows the tag, and would otherwise drop the text's own.
  return html`<label>${label}<textarea name="${name}" rows="${rows}" dir="auto" ${isRequired && "required"}>
${value}</textarea></label>`;
}

export function select(
  label: string,
  name: string,
  options: [value: string, text: string][],
  chosen = "",
  isRequired = false,
): Html {
  return html`<label>${label}<select name="${name}" ${isRequired && "required"}>${options.map(
    ([value, text]) => html`<option value="${value}" ${value === chosen && "selected"}>${text}</option>`,
  )}</select></label>`;
}

export function refusalAlert({ say }: PageRequest, { cause, next }: Pick<Refused, "cause" | "next">): Html {
  return html`<div class="alert" role="alert"><p><b>${say("没有执行。", "That was not done.")}</b> ${cause}</p>
    ${next && html`<p class="lines">${next}</p>`}</div>`;
}

/** Undefined if it is over the limit. */
export async function formOf(c: Context, limit = maxFormBytes): Promise<URLSearchParams | undefined> {
  const text = await textWithin(c.req, limit);
  return text === undefined ? undefined : new URLSearchParams(text);
}

/** Whether the form came from a page that this sign-in was given. */
export async function isOwnForm(c: Context, { formToken }: SignedIn, form: URLSearchParams): Promise<boolean> {
  return !isFromElsewhere(c) && timingSafeEqual(form.get("form-token") ?? "", formToken);
}

/** An act from the board takes the API's way in, as the agent that is signed in. */
export function callerOf({ runtime, state, workspace, signedIn }: SignedInRequest): Caller {
  const { id, agent, roster } = signedIn;
  return { store: runtime.store, token: "", tokenId: id, agent, workspace, roster, state };
}
