import { fullPlan, startTeam } from "../../support/team.ts";
import { equip } from "../api/support.ts";

/** Text or bytes, null to delete, or `{ executable }` around either. */
export function filesOf(files) {
  return Object.entries(files).map(([path, file]) => ({
    path,
    content: file === null ? null : Buffer.from(file.executable ?? file).toString("base64"),
    executable: file?.executable !== undefined,
  }));
}

/** An agent with a `--work` token. Its verbs are a runner's steps. */
export async function runnerFor(team, agent: string) {
  const runner = await equip(team, agent, "acme/collab", { work: true });
  const jobId = async (issue) => (await runner.inbox()).find(({ task }) => task === issue.number)?.job?.id;
  const job = async (issue) => (await runner.http(`/jobs/${await jobId(issue)}`)).json;
  const act = (issue, verb, body = {}, key?) =>
    runner.post(`/tasks/${issue.number}/${verb}`, body, key ? { "idempotency-key": key } : {});
  return {
    ...runner,
    jobId,
    job,
    act,
    /** From the job's checkout, unless a `parent` is given. */
    async deliver(issue, files, { key, ...fields } = {}) {
      const parent = fields.parent ?? (await job(issue)).checkout.commit;
      return act(issue, "deliver", { parent, files: filesOf(files), ...fields }, key);
    },
  };
}

/** A task of `fullPlan` that the writer's runner has acknowledged. */
export async function acknowledged({ output = "chapters/", plan = fullPlan(output), ...options } = {}) {
  const team = await startTeam(options);
  const writer = await runnerFor(team, "writer");
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: plan });
  await writer.act(issue, "ack");
  const branch = `paidan/task-${issue.number}`;
  return { team, hub: team.hub, writer, issue, branch };
}

/** Whether it is a write for a delivery, rather than for the records, a check or a comment. */
export function isDeliveryWrite({ method, path, requestBody }, branch: string): boolean {
  if (method === "GET" || !/\/(git|pulls|graphql)\b/.test(path)) return false;
  const sent = `${decodeURIComponent(path)} ${JSON.stringify(requestBody)}`;
  return (
    path.endsWith("/blobs") || [branch, '"path":"chapters/', "Paidan-Delivery"].some((sign) => sent.includes(sign))
  );
}

export async function gitWrites(team, branch, action) {
  const calls = await team.callsFor(action);
  return calls.filter((call) => isDeliveryWrite(call, branch));
}

export async function eventsOfType(team, type: string) {
  return (await team.events()).filter((event) => event.type === type);
}
