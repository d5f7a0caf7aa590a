export { cancel } from "./cancel.ts";
