export type { Digest } from "../api/digest.ts";
export type { ActInput, MessageInput, SummaryInput, TaskAct } from "../api/inputs.ts";
export type {
  Confirmation,
  Identity,
  Inbox,
  InboxItem,
  Receipt,
  SessionHead,
  SessionView,
  TaskView,
  TurnView,
} from "../api/outputs.ts";
export type { PlanReceipt } from "../api/plans.ts";
export type { Checkout, Delivery, DeliveryInput, FetchAccess, GiveUpInput, Job, RunInput, Spent } from "../api/work.ts";
export { PaidanClient, type Waiting } from "./client.ts";
export { type ClientOptions, Refused, Unreachable } from "./transport.ts";
