import type { Runtime } from "../engine/runtime.ts";
import { type Coordination, inProcess } from "../engine/schedule/coordination.ts";
import type { Settings } from "./settings.ts";
import { UsageError } from "./usage-error.ts";

/** Joins the other replicas on PostgreSQL. On SQLite, makes sure that there are none. */
export async function coordinate(runtime: Runtime, settings: Settings, ticking: boolean): Promise<Coordination> {
  const { store, takeoverMs } = settings;
  try {
    if ("url" in store) {
      const { amongReplicas } = await import("../engine/schedule/replicas.ts");
      return await amongReplicas(runtime, { url: store.url, takeoverMs, alarms: ticking });
    }
    const unlock = (await import("../store/folder-lock.ts")).lockFolder(store.folder);
    return { ...inProcess(), close: async () => unlock() };
  } catch (error) {
    await runtime.store.close();
    const name = "url" in store ? "DATABASE_URL" : "PAIDAN_DATA";
    throw new UsageError(`Can't serve from ${name}. ${(error as Error).message}`, { cause: error });
  }
}
