// The half of the server that is loaded while its first call to GitHub is under way.

export { createAdaptorServer } from "@hono/node-server";
export { Intake } from "../engine/intake/intake.ts";
export { createApp } from "./app.ts";
export { Scheduler } from "./scheduler.ts";
