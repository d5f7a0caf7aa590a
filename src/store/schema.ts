import type { Generated, Kysely } from "kysely";

// Times are milliseconds. Flags are 0 or 1 and users' text is inside JSON, because SQLite's driver takes neither
// booleans nor NUL. A workspace's id is its hub's repository id; 0 stands for the whole server.

export interface Tables {
  repos: {
    id: number;
    name: string;
    folded_name: string;
    former_names: string;
    installation: number;
    default_branch: string;
    /** The workspace that its inbox items go to. */
    workspace: number;
    active: number;
    /** What its paidan.yml was when last read. */
    config: string | null;
    floor: number;
    sweep_at: number;
    /** Its last good sweep. */
    swept_at: number | null;
  };
  inbox: {
    id: Generated<number>;
    workspace: number;
    key: string | null;
    repo: number;
    thread: string | null;
    at: number;
    rank: number;
    body: string | null;
    status: "pending" | "done" | "parked";
    received_at: number;
    due_at: number | null;
    attempts: number;
    delivery: string | null;
    outcome: string | null;
    error: string | null;
  };
  ledger: { workspace: number; seq: number; hash: string; type: string; task: number | null; body: string };
  documents: { workspace: number; kind: string; key: string; body: string; updated_at: number };
  terms: { workspace: number; kind: string; term: string; key: string };
  outbox: {
    id: Generated<number>;
    workspace: number;
    key: string;
    slot: string | null;
    body: string | null;
    status: "pending" | "sending" | "sent" | "parked";
    created_at: number;
    due_at: number | null;
    sent_at: number | null;
    attempts: number;
    error: string | null;
  };
  views: {
    workspace: number;
    key: string;
    lane: string;
    urgency: number;
    version: number;
    due_at: number | null;
    not_before: number;
    sending: string | null;
    shown: string | null;
    attempts: number;
    parked: number;
    error: string | null;
  };
  timers: {
    workspace: number;
    key: string;
    due_at: number;
    attempts: Generated<number>;
    parked: Generated<number>;
    error: string | null;
  };
  retries: {
    lane: "decide" | "publish" | "records" | "sweep" | "discovery";
    /** A workspace; for a sweep, a repository; for discovery, 0. */
    id: number;
    attempts: number;
    since: number;
    due_at: number;
    error: string;
  };
  /** The entries of PAIDAN_NOTIFY, each by a hash of its address. */
  receivers: { id: string; not_before: number; sent_at: number | null };
  /** The outbox for receivers. A row goes once its message has been taken. */
  notifications: {
    id: string;
    receiver: string;
    workspace: number;
    kind: "needs" | "digest";
    body: string;
    created_at: number;
    due_at: number;
    attempts: number;
    error: string | null;
  };
  notes: { workspace: number; key: string; version: number; body: string };
  presence: { workspace: number; key: string; at: number };
  outages: { from_at: number; to_at: number };
  /** Which replica is at which work. Empty on SQLite. */
  leases: { key: number; holder: string; reserved_until: number };
  writes: { installation: number; at: number };
  tokens: {
    id: string;
    hash: string;
    workspace: number;
    agent: string;
    created_at: number;
    revoked_at: number | null;
    work: Generated<number>;
  };
}

export type Database = Kysely<Tables>;
export type Engine = "sqlite" | "postgres";
