import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkName } from "../../github/read/queries.ts";
import { removeFolder } from "../../runner/git/checkout.ts";
import { type Files, type Repo, startSandbox } from "../../sandbox/index.ts";
import { type Service, startService } from "../../server/service.ts";
import { readSettings } from "../../server/settings.ts";
import { webhookPath } from "../../server/webhooks.ts";
import { bypassProxy } from "./loopback.ts";

export interface LocalHub {
  hub: Repo;
  service: Service;
  /** Holds the database and the runner's files until `close`. */
  folder: string;
  /** Waits until the bot has nothing more to do. */
  settle(): Promise<void>;
  close(): Promise<void>;
}

/** The real server and a stand-in for GitHub with one repository, joined over loopback. */
export async function startLocalHub(files: Files): Promise<LocalHub> {
  bypassProxy();
  const folder = mkdtempSync(join(tmpdir(), "paidan-demo-"));
  const sandbox = await startSandbox();
  const hub = sandbox.createRepo("acme/novel", { files });
  hub.requireCheck(checkName);
  const env = { ...sandbox.env, PORT: "0", PAIDAN_DATA: folder, PAIDAN_PACING: "off", LOG_LEVEL: "error" };
  const service = await startService(readSettings(env, { poll: false }));
  sandbox.webhooks.deliverTo(service.url + webhookPath);
  const settle = async (): Promise<void> => {
    do {
      await sandbox.webhooks.idle();
      await service.settle();
    } while (sandbox.webhooks.busy);
  };
  const close = async (): Promise<void> => {
    sandbox.webhooks.deliverTo(undefined);
    await service.stop();
    await sandbox.close();
    await removeFolder(folder);
  };
  await settle();
  return { hub, service, folder, settle, close };
}
