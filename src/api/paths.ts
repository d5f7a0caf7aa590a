// The server's own rules for paths, so that a runner can apply them before it delivers.

export { matcher } from "../protocol/model/paths.ts";
export { type Outputs, type PathFault, pathChecker } from "../protocol/work/outputs.ts";
