import { query } from "../support/database.ts";

export function gate() {
  let open: (value?: unknown) => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

/** Ends the connections on which this database's replicas hold their locks, and no others. */
export function cutLocks(url) {
  return query(
    url,
    `select pg_terminate_backend(pid, 5000) from pg_stat_activity
      where datname = current_database() and application_name = 'paidan locks'`,
  );
}
