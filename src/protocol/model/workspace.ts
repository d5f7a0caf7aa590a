import { agentsOf, folded, type Language, type Roster, sameName } from "../identity/roster.ts";
import { type RosterFault, rosterFault } from "../identity/roster-faults.ts";
import type { WorkspaceEvent } from "./events.ts";
import { evolvePauses, type Pause } from "./runner-events.ts";
import type { Instant, Repo } from "./values.ts";

export interface Workspace {
  hub: Repo;
  /** GitHub redirects these, so a pull request may still name its task by one. */
  formerHubNames?: string[];
  /** Content repositories where both sides name each other. */
  content: Repo[];
  memory?: Repo;
  /** The last valid roster. It outlives a broken or removed file, to say who may mend it. */
  roster?: Roster;
  fault?: RosterFault;
  removed?: boolean;
  /** When a broken roster was last made whole. */
  mendedAt?: Instant;
  /** When the bot began to keep it. */
  since?: Instant;
  pins: { login: string; id: number }[];
  departed?: Departure[];
  pauses?: Pause[];
}

/** An account, other than the controller's, whose login was last taken off these entries of the roster at this time. */
interface Departure {
  id: number;
  entries: string[];
  at: Instant;
}

function departedAfter(before: Workspace, kept: Workspace["pins"], at: Instant): Departure[] | undefined {
  const agents = before.roster ? agentsOf(before.roster).filter(({ role }) => role !== "controller") : [];
  const left = before.pins.flatMap((pin) => {
    const entries = agents.filter(({ login }) => sameName(login, pin.login)).map(({ entry }) => entry);
    return entries.length > 0 && !kept.includes(pin) ? [{ id: pin.id, entries, at }] : [];
  });
  if (left.length === 0) return before.departed;
  return [...(before.departed ?? []).filter(({ id }) => !left.some((each) => each.id === id)), ...left];
}

export function evolveWorkspace(workspace: Workspace | undefined, event: WorkspaceEvent): Workspace {
  if (event.type === "RepositoriesLinked") {
    const { hub, content, memory } = event;
    const linked = { pins: [], since: event.at, ...workspace, hub, content, memory };
    if (!workspace || workspace.hub.name === hub.name) return linked;
    return { ...linked, formerHubNames: [...new Set([...(workspace.formerHubNames ?? []), workspace.hub.name])] };
  }
  if (!workspace) throw new Error(`${event.type} came before the hub was linked.`);
  switch (event.type) {
    case "RosterChanged": {
      // Taking a login off the roster drops its pin: that is how an owner accepts a re-registered login.
      const logins = Object.values(event.roster.agents).map(({ github }) => folded(github ?? ""));
      const pins = workspace.pins.filter(({ login }) => logins.includes(login));
      const mendedAt = workspace.fault ? event.at : workspace.mendedAt;
      const departed = departedAfter(workspace, pins, event.at);
      return { ...workspace, roster: event.roster, fault: undefined, removed: undefined, mendedAt, pins, departed };
    }
    case "RosterBroken":
      return { ...workspace, fault: event.fault, removed: undefined };
    case "RosterRemoved":
      return { ...workspace, fault: rosterFault(1, { zh: "文件已被删除", en: "the file was removed" }), removed: true };
    case "AgentPaused":
    case "AgentResumed":
      return { ...workspace, pauses: evolvePauses(workspace.pauses, event) };
    case "LoginPinned":
      return { ...workspace, pins: [...workspace.pins, { login: folded(event.login), id: event.id }] };
  }
}

export function repoNamed(workspace: Workspace, name: string): Repo | undefined {
  return [workspace.hub, ...workspace.content].find((repo) => sameName(repo.name, name));
}

export function wasHubName(workspace: Workspace, name: string): boolean {
  return !repoNamed(workspace, name) && (workspace.formerHubNames ?? []).some((each) => sameName(each, name));
}

export function repoWithId(workspace: Workspace, id: number): Repo | undefined {
  return [workspace.hub, ...workspace.content].find((repo) => repo.id === id);
}

export function languageOf(workspace: Workspace | undefined): Language {
  return workspace?.roster?.language ?? "zh";
}

export function projectOf(workspace: Workspace): string {
  return workspace.roster?.project ?? workspace.hub.name.replace(/^.*\//, "");
}
