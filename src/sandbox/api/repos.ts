import { z } from "zod";
import { found, invalid } from "../errors.ts";
import type { Role, Ruleset } from "../model/values.ts";
import { bypassMode, rulesetsFor } from "../rules.ts";
import { repoJson, userJson } from "../shapes/accounts.ts";
import { commitJson, encodePath } from "../shapes/commits.ts";
import type { Exchange, Handlers } from "./exchange.ts";

const patterns = z.array(z.string().min(1)).default([]);
const requiredChecks = z.array(z.object({ context: z.string(), integration_id: z.int().optional() }));
const rulesetFields = z.object({
  name: z.string(),
  enforcement: z.enum(["active", "disabled", "evaluate"]),
  target: z.enum(["branch", "tag", "push"]),
  bypass_actors: z.array(
    z.object({
      actor_id: z.int().nullish(),
      actor_type: z.string(),
      bypass_mode: z.enum(["always", "pull_request", "exempt"]).default("always"),
    }),
  ),
  conditions: z.object({ ref_name: z.object({ include: patterns, exclude: patterns }).optional() }),
  rules: z.array(
    z.object({
      type: z.string(),
      parameters: z.looseObject({ required_status_checks: requiredChecks.optional() }).optional(),
    }),
  ),
});
const rulesetUpdate = rulesetFields.partial();
const newRuleset = rulesetFields.partial({ target: true, bypass_actors: true, conditions: true, rules: true });

const dispatchEvent = z.object({
  event_type: z.string().min(1).max(100),
  client_payload: z
    .record(z.string(), z.unknown())
    .refine((payload) => Object.keys(payload).length <= 10, "No more than 10 properties are allowed")
    .refine((payload) => Buffer.byteLength(JSON.stringify(payload)) < 65_536, "client_payload is too large")
    .default({}),
});

/** The `permission` field knows only the older, coarser roles. */
const coarseRoles: Partial<Record<Role, Role>> = { maintain: "write", triage: "read" };

function rulesetIn(call: Exchange): Ruleset {
  return found(call.repo.rulesets.find(({ id }) => id === call.id("ruleset_id")));
}

function rulesetSummary({ repo }: Exchange, { id, name, target, enforcement }: Ruleset): object {
  return { id, name, target, enforcement, source_type: "Repository", source: repo.fullName };
}

function rulesetJson(call: Exchange, ruleset: Ruleset): object {
  const { repo, viewer } = call;
  return {
    ...rulesetSummary(call, ruleset),
    conditions: ruleset.conditions,
    rules: ruleset.rules,
    current_user_can_bypass: bypassMode(repo, ruleset, viewer),
    // Only those who may edit a ruleset are told who can bypass it.
    ...(viewer && repo.grants(viewer, "admin") && { bypass_actors: ruleset.bypass_actors }),
  };
}

export const repoHandlers: Handlers = {
  "repos/get": ({ repo, credential }) => {
    if (credential?.kind !== "user") return repoJson(repo);
    const has = (role: Role): boolean => repo.grants(credential.user, role);
    const permissions = {
      admin: has("admin"),
      maintain: has("maintain"),
      push: has("write"),
      triage: has("triage"),
      pull: true,
    };
    return { ...repoJson(repo), permissions };
  },

  "repos/get-collaborator-permission-level": (call) => {
    const { world, repo } = call;
    const user = found(
      world.users.get(call.param("username").toLowerCase()),
      `${call.param("username")} is not a user`,
    );
    const given = user.type === "Bot" ? (repo.roles.get(user.id) ?? "none") : repo.roleOf(user);
    const role = given === "none" && user.type === "User" && !repo.isPrivate ? "read" : given;
    const name = role === "none" ? "" : role;
    return {
      permission: coarseRoles[role] ?? role,
      role_name: name,
      user: { ...userJson(world, user), role_name: name },
    };
  },

  "repos/create-dispatch-event": (call) => {
    const { event_type: type, client_payload: payload } = call.body(dispatchEvent);
    call.repo.dispatches.push({ type, payload });
    call.status = 204;
    return {};
  },

  "repos/get-branch": (call) => {
    const { repo } = call;
    const name = call.param("branch");
    const commit = repo.git.commit(found(repo.refs.get(`refs/heads/${name}`), "Branch not found"));
    const checks = repo.classicProtection.get(name) ?? [];
    const self = `${repo.apiUrl}/branches/${encodePath(name)}`;
    return {
      name,
      commit: commitJson(repo, commit),
      _links: { self, html: `${repo.htmlUrl}/tree/${encodePath(name)}` },
      protected: checks.length > 0 || rulesetsFor(repo, name).length > 0,
      protection_url: `${self}/protection`,
      protection: {
        enabled: checks.length > 0,
        required_status_checks: {
          enforcement_level: checks.length > 0 ? "non_admins" : "off",
          contexts: checks.map(({ context }) => context),
          checks: checks.map(({ context, integration_id: appId }) => ({ context, app_id: appId ?? null })),
        },
      },
    };
  },

  "repos/get-branch-rules": (call) => {
    const source = { ruleset_source_type: "Repository", ruleset_source: call.repo.fullName };
    const rulesets = rulesetsFor(call.repo, call.param("branch"));
    return call.page(
      rulesets.flatMap(({ id, rules }) => rules.map((rule) => ({ ...rule, ...source, ruleset_id: id }))),
    );
  },

  "repos/get-repo-rulesets": (call) => call.page(call.repo.rulesets).map((ruleset) => rulesetSummary(call, ruleset)),

  "repos/get-repo-ruleset": (call) => rulesetJson(call, rulesetIn(call)),

  "repos/create-repo-ruleset": (call) => {
    const { rulesets } = call.repo;
    const fields = call.body(newRuleset);
    if (rulesets.some(({ name }) => name === fields.name)) throw invalid("Ruleset", "name", "Name must be unique");
    const ruleset: Ruleset = {
      id: call.world.nextId(),
      target: "branch",
      bypass_actors: [],
      conditions: {},
      rules: [],
      ...fields,
    };
    rulesets.push(ruleset);
    return call.created(rulesetJson(call, ruleset));
  },

  "repos/update-repo-ruleset": (call) => rulesetJson(call, Object.assign(rulesetIn(call), call.body(rulesetUpdate))),

  // This list pages by cursor, not by number.
  "repos/list-activities": (call) => {
    const matching = call
      .listed(call.repo.activity)
      .filter(
        ({ ref, actor, type }) =>
          call.allows("ref", ref, ref.replace("refs/heads/", "")) &&
          call.allows("actor", actor.login) &&
          call.allows("activity_type", type),
      );
    if (call.query("direction") !== "asc") matching.reverse();
    const rest = matching.slice(matching.findIndex(({ id }) => `${id}` === call.query("after")) + 1);
    const page = rest.slice(0, call.pageSize);
    const last = page.at(-1);
    if (last && rest.length > page.length) call.link("after", { next: last.id });
    return page.map(({ actor, type, at, ...activity }) => ({
      ...activity,
      node_id: `AC_${activity.id}`,
      timestamp: at,
      activity_type: type,
      actor: userJson(call.world, actor),
    }));
  },
};
