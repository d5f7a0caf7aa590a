import type { Handlers } from "./exchange.ts";

/** The calls that people and agents make, and the App does not. */
export const peopleHandlers: Handlers = {};
