import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import type { Receiver } from "../../notify/receivers.ts";
import { UsageError } from "../../server/usage-error.ts";
import type { Store } from "../../store/store.ts";
import { isoTime } from "../../text/markdown.ts";
import { withStore } from "../database/open.ts";

const help = `
PAIDAN_NOTIFY is the path of a YAML list of receivers, each with kind, url and perhaps secret and repo.
Without --test, run it with the server's PAIDAN_DATA or DATABASE_URL.
Exit codes: 0 all is well; 1 a receiver does not take its messages, or the file is not valid.`;

/** What is printed about a receiver, and whether all is well with it. */
interface Finding {
  isWell: boolean;
  lines: string[];
}

/** Entries with one address go in turn, within that address's limit. */
async function tryEach(receivers: Receiver[]): Promise<Finding[]> {
  const [{ newMessageId, send }, { testMessage }, { services }] = await Promise.all([
    import("../../notify/send.ts"),
    import("../../notify/messages.ts"),
    import("../../notify/services.ts"),
  ]);
  return Promise.all(
    receivers.map(async (receiver, index) => {
      const earlier = receivers.slice(0, index).filter(({ id }) => id === receiver.id);
      await sleep(earlier.length * services[receiver.kind].gapMs);
      const refusal = await send(receiver, { id: newMessageId(), message: testMessage(Date.now()), now: Date.now() });
      return { isWell: !refusal, lines: [refusal?.reason ?? "It took the test message."] };
    }),
  );
}

async function stateOf(store: Store, receiver: Receiver): Promise<Finding> {
  const [{ Notifications }, { hearsOf }] = await Promise.all([
    import("../../store/notifications.ts"),
    import("../../notify/receivers.ts"),
  ]);
  const hubs: string[] = [];
  for (const { id } of await store.repos.list()) {
    const workspace = await store.state(id).get("workspace", "");
    if (workspace?.roster && hearsOf(receiver, workspace)) hubs.push(workspace.hub.name);
  }
  const outbox = new Notifications(store.db);
  const [sentAt, waiting] = [await outbox.lastSentAt(receiver.id), await outbox.waiting({ receiver: receiver.id })];
  const errors = new Set(waiting.flatMap(({ error }): string[] => (error === null ? [] : [JSON.parse(error)])));
  const lines = [
    hubs.length > 0
      ? `Hears of ${hubs.join(", ")}.`
      : `Hears of nothing: this database holds no roster${receiver.repo ? ` of ${receiver.repo}` : ""}.`,
    `Last message taken: ${sentAt === undefined ? "none yet" : isoTime(sentAt)}. Waiting to be sent: ${waiting.length}.`,
    ...errors,
  ];
  return { isWell: hubs.length > 0 && errors.size === 0, lines };
}

async function notify({ test }: { test?: boolean }): Promise<void> {
  const receivers = (await import("../../server/notifications.ts")).readNotifySettings(process.env)?.receivers;
  if (!receivers?.length) {
    const cause = receivers ? "The file in PAIDAN_NOTIFY lists no receiver" : "PAIDAN_NOTIFY is not set";
    throw new UsageError(
      `${cause}. It is the path of a YAML file such as:\n\n- kind: slack\n  url: https://hooks.slack.com/services/…`,
    );
  }
  const findings = await (test
    ? tryEach(receivers)
    : withStore((store) => Promise.all(receivers.map((receiver) => stateOf(store, receiver)))));
  for (const [index, { isWell, lines }] of findings.entries()) {
    console.log([`${isWell ? "ok  " : "FAIL"}  ${receivers[index]?.name}`, ...lines].join("\n      "));
    if (!isWell) process.exitCode = 1;
  }
}

export function registerNotify(program: Command): void {
  program
    .command("notify")
    .description("show how the receivers in PAIDAN_NOTIFY are doing, or try each; the server may be running")
    .option("--test", "send a test message to each receiver now; needs no server")
    .addHelpText("after", help)
    .action(notify);
}
