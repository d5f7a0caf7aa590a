import { discuss } from "../bifrost/rules.ts";
import type { Act } from "../identity/speaker.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Ruling } from "../model/refusals.ts";
import type { Request, RequestOf } from "../model/requests.ts";
import type { Task } from "../model/task.ts";
import { acknowledge } from "./ack.ts";
import { ask } from "./ask.ts";
import { cancel } from "./cancel.ts";
import { dispatch } from "./dispatch.ts";
import { reportFailure } from "./fail.ts";
import { noteLesson } from "./lesson.ts";
import { lock } from "./lock.ts";
import { reject } from "./reject.ts";
import { sign } from "./sign.ts";
import type { CommandName, CommandWith } from "./table.ts";
import { forceUnlock } from "./unlock.ts";
import { withdrawObjection } from "./withdraw.ts";

/** Emits a request's events, or gives the refusal. `all` is every request of its comment. */
export type Handler<Asked, OnTask> = (
  changeset: Changeset,
  act: Act,
  task: OnTask,
  request: Asked,
  all: Request[],
) => Promise<Ruling>;

/** A stage block is a `/sign`, and a summary is a `/bifrost`. */
type RequestFor<Name extends CommandName> = RequestOf<
  Name | (Name extends "sign" ? "stage-block" : Name extends "bifrost" ? "summary" : never)
>;

/** The rule for each command of the table. It is given a task unless the table says `taskOptional`. */
export const handlers: {
  [Name in CommandName]: Handler<RequestFor<Name>, Name extends CommandWith<"taskOptional"> ? Task | undefined : Task>;
} = {
  dispatch: (changeset, act, _task, _first, all) =>
    dispatch(
      changeset,
      act,
      all.filter((request) => request.kind === "dispatch"),
    ),
  ack: acknowledge,
  sign,
  lock,
  reject,
  withdraw: withdrawObjection,
  fail: reportFailure,
  unlock: forceUnlock,
  cancel,
  lesson: noteLesson,
  bifrost: (changeset, act, _task, request) => discuss(changeset, act, request),
  status: ask,
  help: ask,
};
