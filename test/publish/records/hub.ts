import { createPublicKey } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { expect, onTestFinished } from "vitest";
import { Caches } from "../../../src/github/client/caches.ts";
import { GitHub } from "../../../src/github/client/client.ts";
import { Budget } from "../../../src/github/write/budget.ts";
import { chain } from "../../../src/ledger/chain.ts";
import { isSegmentPath } from "../../../src/ledger/segments.ts";
import { verifyLedger } from "../../../src/ledger/verify.ts";
import { evolve } from "../../../src/protocol/model/state.ts";
import { publishLessons, publishRecords } from "../../../src/publish/records/index.ts";
import { startSandbox } from "../../../src/sandbox/index.ts";
import { openStore } from "../../../src/store/store.ts";
import { at, rosterChanged } from "../../ledger/history.ts";
import { schemaViolations } from "../../support/openapi.ts";

const boundless = { take: async () => undefined, count: async () => 0, pausedUntil: async () => undefined };

export async function emptyStore() {
  const folder = mkdtempSync(join(tmpdir(), "paidan-records-"));
  const store = await openStore({ folder });
  onTestFinished(async () => {
    await store.close();
    rmSync(folder, { recursive: true });
  });
  return store;
}

export function failure(id, reason = id, task = undefined) {
  const [cause, remedy] = [{ code: "reported", reason }, { code: "called-controller" }];
  return { type: "FailureRecorded", at, failure: { id, at, kind: "other", agent: "writer", task, cause, remedy } };
}

export function count(text, part) {
  return text.split(part).length - 1;
}

/** A hub whose ledger the test writes by hand, with only the records' publisher between it and the sandbox. */
export async function hubWith({ files, memoryFiles, roster, pacing = false, graphql = true } = {}) {
  const sandbox = await startSandbox({ recordBodies: true, graphql });
  onTestFinished(() => sandbox.close());
  const repo = sandbox.createRepo("acme/hub", { files });
  const memory = sandbox.createRepo("acme/memory", { files: memoryFiles });
  const credentials = { appId: sandbox.app.appId, privateKey: sandbox.app.privateKey, apiUrl: sandbox.url };
  const now = () => hub.time;
  // A running server keeps the trees and blobs that it has read from one commit to the next.
  const caches = new Caches();
  const hub = {
    sandbox,
    repo,
    memory,
    time: at,
    person: sandbox.user("acme"),
    store: await emptyStore(),
    github: () => Object.assign(new GitHub(credentials, new Budget(boundless, pacing, now), now), { caches }),
    opening: [
      {
        type: "RepositoriesLinked",
        at,
        hub: { id: repo.id, name: repo.fullName },
        content: [],
        memory: { id: memory.id, name: memory.fullName },
      },
      rosterChanged(roster),
    ],
    async append(...events) {
      await hub.store.transaction(async (store) => {
        await store.ledger.append(repo.id, chain(await store.ledger.head(repo.id), "test", events));
        for (const event of events) await store.state(repo.id).save(await evolve(store.state(repo.id), event), at);
      });
    },
    /** Gives the operations that it called. */
    async run(publish) {
      const github = hub.github();
      const client = async (id) => {
        const { fullName: name, installation, defaultBranch } = id === repo.id ? repo : memory;
        return github.repo({ id, name, installation: installation.id, defaultBranch });
      };
      const [store, log] = [hub.store, pino({ level: "silent" })];
      sandbox.clearLogs();
      await publish({ store, github, log, now, workspace: repo.id, state: store.state(repo.id), repo: client });
      expect(sandbox.calls.flatMap(schemaViolations)).toEqual([]);
      return sandbox.calls.map(({ operation }) => operation).filter((name) => /^(git|graphql)\//.test(name));
    },
    async record(...events) {
      await hub.append(...events);
      return hub.run(publishRecords);
    },
    async recordLessons(...events) {
      await hub.append(...events);
      return hub.run(publishLessons);
    },
    /** Strikes the next `times` calls of one operation. */
    strike(operation, fault, times = 1) {
      let left = times;
      const strike = (call) => (call.operation === operation && left-- > 0 ? fault : undefined);
      onTestFinished(sandbox.intercept(strike));
    },
    /** A record file together with its archives. */
    whole(name, branch = "main") {
      const paths = repo.paths(branch).filter((path) => path.includes(name));
      return paths.map((path) => repo.read(path, branch)).join("\n");
    },
    async expectLedger(branch = "main") {
      const paths = repo.paths(branch).filter(isSegmentPath);
      const segments = paths.map((path) => ({ path, text: repo.read(path, branch) }));
      const result = await verifyLedger(segments, { keys: [createPublicKey(credentials.privateKey)], hub: repo.id });
      expect(result.fault ?? result.head).toEqual(await hub.store.ledger.head(repo.id));
    },
  };
  await hub.append(...hub.opening);
  return hub;
}
