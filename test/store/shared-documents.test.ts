import { describe, expect, test } from "vitest";
import { engines } from "../support/database.ts";
import { freshDatabase, hub, opened, other } from "./support.ts";

const pull = (key, head, state = "open") => ({ kind: "pull", key, document: { repo: 1, head, names: [], state } });
const openPulls = (store, workspace = hub) => store.state(workspace).findShared("pull", { prefix: ["open:"] });
const heads = async (...where) => (await openPulls(...where)).map(({ head }) => head);

describe.each(engines)("on %s", (engine) => {
  test("shared documents are parsed once, and follow every change that is committed and no other", async () => {
    const { location } = await freshDatabase(engine);
    const [store, replica] = [await opened(location), await opened(location)];
    for (const key of ["a", "b"]) await store.state(hub).save(pull(key, key), 1000);
    await store.state(other).save(pull("a", "elsewhere"), 1000);
    const [, untouched] = await openPulls(store);
    expect(await heads(store, other)).toEqual(["elsewhere"]);

    for (const [head, at] of [
      ["in the same millisecond", 1000],
      ["by a clock that is behind", 5],
      ["later", 2000],
    ]) {
      await replica.state(hub).save(pull("a", head), at);
      expect(await heads(store)).toEqual([head, "b"]);
    }
    expect((await openPulls(store))[1]).toBe(untouched);

    const undone = store.transaction(async (inside) => {
      await inside.state(hub).save(pull("a", "rolled back"), 3000);
      expect(await heads(inside)).toEqual(["rolled back", "b"]);
      throw new Error("Undone");
    });
    await expect(undone).rejects.toThrow("Undone");
    await store.state(hub).save(pull("a", "kept"), 3000);
    await store.state(hub).save(pull("b", "b", "closed"), 3000);
    expect(await heads(store)).toEqual(["kept"]);
  });
});
