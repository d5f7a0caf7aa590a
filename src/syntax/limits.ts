/** What one comment may hold. docs/reference/commands.md states each of these. */
export const limits = {
  characters: 262_144,
  lines: 10_000,
  nesting: 100,
  requests: 20,
  /** Entries of one 输入 or 输出. */
  paths: 200,
  /** Entries of one 依赖: a plan's last task may wait for all the others. */
  dependencies: 500,
  /** Characters of a field, a reason or a lesson. */
  field: 10_000,
  /** Characters of an agent's id or a session's. */
  id: 100,
} as const;
