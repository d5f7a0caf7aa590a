export { toStamp } from "./model/values.ts";
