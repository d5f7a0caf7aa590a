export type Check =
  | "credentials"
  | "permissions"
  | "events"
  | "installation"
  | "roster"
  | "logins"
  | "content"
  | "memory"
  | "gate"
  | "records"
  | "labels";

export type Finding = { check: Check; repository?: string; message: string } & (
  | { level: "ok" }
  | { level: "warning" | "fault"; remedy: string }
);

export function ok(check: Check, message: string): Finding {
  return { level: "ok", check, message };
}

export function warning(check: Check, message: string, remedy: string): Finding {
  return { level: "warning", check, message, remedy };
}

export function fault(check: Check, message: string, remedy: string): Finding {
  return { level: "fault", check, message, remedy };
}

/** What can't be checked is a fault, and does not stop the other checks. */
export async function attempt(check: Check, run: () => Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await run();
  } catch (error) {
    const remedy = "Mend any fault above and run this again. If there is none, GitHub may be down or rate-limiting.";
    return [fault(check, `Could not be checked: ${(error as Error).message}`, remedy)];
  }
}
