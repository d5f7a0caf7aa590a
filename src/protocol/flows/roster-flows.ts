import { mayWrite } from "../identity/eligibility.ts";
import {
  agentNamed,
  controllerOf,
  type Flow,
  type FlowStage,
  type Inconsistency,
  type Roster,
  sameName,
} from "../identity/roster.ts";
import { notOnRoster } from "../identity/roster-faults.ts";
import { cleanPattern, splitRepository } from "../model/paths.ts";
import { type StageName, stageNames, stageTable } from "../model/stages.ts";
import { soleSignerAmong } from "./sole-signer.ts";

/** The stages of a flow that take a dispatch, in order. */
export function stagesOfFlow(flow: Flow): { stage: StageName; key: string; step: FlowStage }[] {
  return stageNames.flatMap((stage) => {
    const key = stage.charAt(0) as "A" | "B" | "C";
    const step = stageTable[stage].needsDispatch ? flow[key] : undefined;
    return step ? [{ stage, key, step }] : [];
  });
}

export function flowNamed(roster: Roster, typed: string): { name: string; flow: Flow } | undefined {
  const flows = Object.entries(roster.flows ?? {}).map(([name, flow]) => ({ name, flow }));
  return flows.find(({ name }) => name === typed) ?? flows.find(({ name }) => sameName(name, typed));
}

/** The ids of the agents that a stage lists. `a, b` without brackets is a list too. */
export function ownersOf(roster: Roster, { owner }: FlowStage): string[] {
  const names = [owner].flat().flatMap((typed) => (agentNamed(roster, typed) ? typed : typed.split(/[,，、]/)));
  return [...new Set(names.map((name) => agentNamed(roster, name)?.id ?? name.trim()))];
}

function inStage(roster: Roster, stage: StageName, step: FlowStage): Inconsistency | undefined {
  const owners = ownersOf(roster, step);
  const named = { owner: owners, signer: [step.signer], backup: step.backup === undefined ? [] : [step.backup] };
  for (const [key, ids] of Object.entries(named)) {
    const unknown = ids.find((id) => !agentNamed(roster, id));
    if (unknown !== undefined) return { path: [key], cause: notOnRoster(unknown) };
  }
  const typed = [step.output ?? []].flat();
  const outputs = typed.map((output) => cleanPattern(splitRepository(output).path));
  const bad = typed[outputs.indexOf(undefined)];
  if (bad !== undefined)
    return {
      path: ["output"],
      cause: { zh: `“${bad}”不是仓库内的路径`, en: `"${bad}" is not a path inside the repository` },
    };
  for (const key of ["owner", "backup"] as const) {
    const agents = named[key].flatMap((id) => agentNamed(roster, id) ?? []);
    // A writing stage with no output of its own takes the dispatch's, which may be anywhere.
    const isOpenEnded = step.output === undefined && stageTable[stage].owner === "writer";
    const barred = agents.find(
      (agent) =>
        agent.role === "verifier" && (isOpenEnded || !outputs.every((path) => mayWrite(roster, agent, path ?? ""))),
    );
    if (barred)
      return {
        path: [key],
        cause: {
          zh: `${barred.id} 的角色是 verifier，只能写入审核区`,
          en: `${barred.id} is a verifier, and may write only in the review area`,
        },
      };
  }
  const signer = agentNamed(roster, step.signer)?.id;
  if (!roster.selfSign && owners.every((id) => sameName(id, signer))) {
    return {
      path: ["signer"],
      cause: {
        zh: `${signer} 会给自己的工序签字，而 selfSign 是 false`,
        en: `${signer} would sign its own stage, and selfSign is false`,
      },
    };
  }
  return undefined;
}

function inFlow(roster: Roster, flow: Flow): Inconsistency | undefined {
  const stages = stagesOfFlow(flow);
  for (const { stage, key, step } of stages) {
    const fault = inStage(roster, stage, step);
    if (fault) return { ...fault, path: [key, ...fault.path] };
  }
  const controller = controllerOf(roster).id;
  if (Object.values(flow.D ?? {}).some((id) => agentNamed(roster, id)?.id !== controller)) {
    return {
      path: ["D"],
      cause: { zh: `D 总是由主控 ${controller} 负责`, en: `D is always the controller's, ${controller}` },
    };
  }
  // An owner is never picked for a stage that it signs, unless it is the only one listed.
  const parties = stages.map(({ stage, key, step }) => {
    const [listed, signer] = [ownersOf(roster, step), agentNamed(roster, step.signer)?.id];
    return { stage, key, signer, owners: listed.length > 1 ? listed.filter((id) => id !== signer) : listed };
  });
  const auditors = parties.find(({ stage }) => stageTable[stage].owner === "auditor")?.owners;
  const writing = parties.filter(({ stage }) => stageTable[stage].owner === "writer");
  const forced = writing.flatMap(({ owners }) => (owners.length === 1 ? owners : []));
  if (auditors?.every((id) => forced.includes(id))) {
    return {
      path: ["C", "owner"],
      cause: {
        zh: `${auditors.join("、")} 不能既负责 C，又负责 A 或 B`,
        en: `${auditors.join(", ")} may not own C as well as A or B`,
      },
    };
  }
  for (const { stage, key, owners } of flow.selfSign ? [] : writing) {
    const sole = owners.find((owner) =>
      soleSignerAmong(parties.map((each) => (each.stage === stage ? { ...each, owner } : each))),
    );
    if (sole === undefined) continue;
    const cause = {
      zh: `${sole} 的工作到 D 之前没有别人签字；请另指定签字人，或写明 selfSign: true`,
      en: `the work of ${sole} would reach D signed by nobody else; name another signer, or write selfSign: true`,
    };
    return { path: [key, "signer"], cause };
  }
  return undefined;
}

/** The first thing in the roster's flows that no task could carry out. */
export function inconsistencyInFlows(roster: Roster): Inconsistency | undefined {
  const { flows = {}, defaultFlow } = roster;
  for (const [name, flow] of Object.entries(flows)) {
    if (/^(?:无|無|none)$/i.test(name))
      return {
        path: ["flows", name],
        cause: { zh: "在派单里，这个名字表示不用流程", en: "in a dispatch this name means no flow" },
      };
    const fault = inFlow(roster, flow);
    if (fault) return { ...fault, path: ["flows", name, ...fault.path] };
  }
  const isUnknown = defaultFlow !== undefined && !flowNamed(roster, defaultFlow);
  const cause = { zh: `没有名为“${defaultFlow}”的流程`, en: `"${defaultFlow}" is not among the flows` };
  return isUnknown ? { path: ["defaultFlow"], cause } : undefined;
}
