// Compiled and run by scripts/check-package.sh, beside an installed copy of the package.
import assert from "node:assert/strict";
import paidan, * as exported from "paidan";
import { type Inbox, PaidanClient, type Request, readComment } from "paidan";
import type { ApplicationFunction } from "probot";

// Fails to compile if a type has decayed into `any`.
type Typed<Value> = 0 extends 1 & Value ? false : true;
const typed: [Typed<Request>, Typed<Inbox>, Typed<Inbox["items"]>] = [true, true, true];
const app: ApplicationFunction = paidan;
const requests: Request[] = (await readComment("/ack")).requests;

assert.deepEqual(Object.keys(exported), ["PaidanClient", "Refused", "Unreachable", "default", "readComment"]);
assert.deepEqual([typeof app, typeof PaidanClient.prototype.inbox, typed.length], ["function", "function", 3]);
assert.equal(requests[0]?.kind, "ack");
const inner: string = "paidan/dist/server/service.js";
await assert.rejects(import(inner), { code: "ERR_PACKAGE_PATH_NOT_EXPORTED" });
