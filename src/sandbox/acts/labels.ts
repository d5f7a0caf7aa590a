import { found, invalid, limitLength } from "../errors.ts";
import { type Repo, Thread } from "../model/repo.ts";
import type { Account, Label } from "../model/values.ts";
import { labelJson } from "../shapes/threads.ts";
import { announceThread, checkText, recordEvent } from "./threads.ts";

export interface IssueFields {
  title: string;
  body?: string;
  labels?: string[];
}

export function createLabel(repo: Repo, name: string, color = "ededed", description = ""): Label {
  limitLength("Label", "name", name, 50);
  limitLength("Label", "description", description, 100);
  if (name.trim() === "") throw invalid("Label", "name", "name can't be blank", "missing_field");
  if (!/^[0-9a-f]{6}$/i.test(color)) throw invalid("Label", "color", "color is invalid", "invalid");
  if (repo.labels.has(name.toLowerCase())) throw invalid("Label", "name", "name is taken", "already_exists");
  const label = { id: repo.world.nextId(), name, color, description };
  repo.labels.set(name.toLowerCase(), label);
  return label;
}

function labelsNamed(repo: Repo, names: string[]): Set<Label> {
  return new Set(names.map((name) => repo.labels.get(name.toLowerCase()) ?? createLabel(repo, name)));
}

function announceLabel(thread: Thread, actor: Account, action: "labeled" | "unlabeled", label: Label): void {
  recordEvent(thread, actor, action, { label: { name: label.name, color: label.color } });
  announceThread(thread, actor, action, { label: labelJson(thread.repo, label) });
}

export function setLabels(thread: Thread, actor: Account, names: string[]): void {
  const { repo, labelRecords } = thread.repo.thread(thread.number);
  repo.requireRole(actor, "triage");
  const wanted = labelsNamed(repo, names);
  for (const label of labelRecords) {
    if (wanted.has(label)) continue;
    labelRecords.delete(label);
    announceLabel(thread, actor, "unlabeled", label);
  }
  for (const label of wanted) {
    if (labelRecords.has(label)) continue;
    labelRecords.add(label);
    announceLabel(thread, actor, "labeled", label);
  }
}

export function addLabels(thread: Thread, actor: Account, names: string[]): void {
  setLabels(thread, actor, [...thread.labels, ...names]);
}

export function removeLabel(thread: Thread, actor: Account, name: string): void {
  const present = thread.labels.find((each) => each.toLowerCase() === name.toLowerCase());
  found(present, "Label does not exist");
  const kept = thread.labels.filter((each) => each !== present);
  setLabels(thread, actor, kept);
}

/** Labels are in the `opened` webhook and get their own too. They are dropped if the author can't push. */
export function openIssue(repo: Repo, actor: Account, { title, body = "", labels = [] }: IssueFields): Thread {
  repo.requireRole(actor, "read");
  checkText({ title, body });
  const attached = labelsNamed(repo, repo.grants(actor, "write") ? labels : []);
  const thread = new Thread(repo, actor, title, body);
  for (const label of attached) thread.labelRecords.add(label);
  announceThread(thread, actor, "opened");
  for (const label of attached) announceLabel(thread, actor, "labeled", label);
  return thread;
}
