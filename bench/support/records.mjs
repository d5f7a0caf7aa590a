/** The bot's records commits, oldest first: when each was made, and the last event that it holds. */
export function recordsCommits(hub) {
  return hub
    .log()
    .flatMap(({ message, author }) => {
      const seq = /^Paidan-Ledger: (\d+)$/m.exec(message)?.[1];
      return seq ? [{ seq: Number(seq), at: Date.parse(author.date) }] : [];
    })
    .sort((a, b) => a.seq - b.seq);
}

/** The longest time, in seconds, from an event to its commit, or to now for one that has none yet. */
export async function recordsLag({ store, clock }, hub) {
  const commits = recordsCommits(hub);
  let longest = 0;
  for (let last = 0; last < (await store.ledger.head(hub.id)).seq; last += 1000) {
    for (const { seq, event } of await store.ledger.after(hub.id, last, 1000)) {
      while (commits[0]?.seq < seq) commits.shift();
      longest = Math.max(longest, (commits[0]?.at ?? clock.time) - event.at);
    }
  }
  return longest / 1000;
}
