import { z } from "zod";
import { deleteComment } from "../acts/comments.ts";
import { deleteRef } from "../acts/refs.ts";
import { setStatus } from "../acts/statuses.ts";
import { found, HttpError } from "../errors.ts";
import { forkRepo } from "../facades/repo.ts";
import { repoJson } from "../shapes/accounts.ts";
import { statusJson } from "../shapes/statuses.ts";
import type { Handlers } from "./exchange.ts";
import { pullWriteHandlers } from "./pull-writes.ts";

const newStatus = z.object({
  state: z.enum(["error", "failure", "pending", "success"]),
  context: z.string().default("default"),
  description: z.string().max(140).nullish(),
  target_url: z.url().nullish(),
});

/** The calls that people and agents make, and the App does not. */
export const peopleHandlers: Handlers = {
  ...pullWriteHandlers,

  "issues/delete-comment": (call) => {
    deleteComment(found(call.repo.comments.get(call.id("comment_id"))), call.actor);
    return call.noContent();
  },

  "git/delete-ref": (call) => {
    deleteRef(call.repo, call.actor, `refs/${call.param("ref")}`);
    return call.noContent();
  },

  "repos/create-commit-status": (call) => {
    const { repo } = call;
    const sha = call.param("sha");
    found(repo.git.commits.get(sha), `No commit found for SHA: ${sha}`, 422);
    return call.created(statusJson(repo, setStatus(repo, call.actor, sha, call.body(newStatus))));
  },

  "repos/create-fork": (call) => {
    if (call.credential?.kind !== "user") throw new HttpError(403, "Resource not accessible by integration");
    call.status = 202;
    return repoJson(forkRepo(call.world, call.repo, call.actor));
  },
};
