/** Who waits for whom. It never holds a cycle, and says in one step whether a task comes after another. */
export class WaitGraph<Node> {
  readonly #direct = new Map<Node, Set<Node>>();
  readonly #before = new Map<Node, Set<Node>>();
  readonly #after = new Map<Node, Set<Node>>();

  #of(sets: Map<Node, Set<Node>>, node: Node): Set<Node> {
    const set = sets.get(node) ?? new Set();
    sets.set(node, set);
    return set;
  }

  waitsFor(node: Node): Node[] {
    return [...this.#of(this.#direct, node)];
  }

  /** All that must finish first, however indirectly. */
  before(node: Node): ReadonlySet<Node> {
    return this.#of(this.#before, node);
  }

  /** Adds the wait, unless it would close a cycle. That cycle is then returned, beginning with `node`. */
  add(node: Node, awaited: Node): Node[] | undefined {
    if (node === awaited || this.before(awaited).has(node)) return [node, ...this.#chain(awaited, node)];
    this.#of(this.#direct, node).add(awaited);
    if (this.before(node).has(awaited)) return undefined;
    const earlier = [awaited, ...this.before(awaited)];
    for (const later of [node, ...this.#of(this.#after, node)]) {
      const before = this.#of(this.#before, later);
      for (const each of before.has(awaited) ? [] : earlier) {
        before.add(each);
        this.#of(this.#after, each).add(later);
      }
    }
    return undefined;
  }

  /** The waits that lead from one task to another, without the last. */
  #chain(from: Node, to: Node): Node[] {
    const chain: Node[] = [];
    for (let at: Node | undefined = from; at !== undefined && at !== to; ) {
      chain.push(at);
      at = this.#of(this.#direct, at).has(to) ? to : this.waitsFor(at).find((next) => this.before(next).has(to));
    }
    return chain;
  }
}

/** For each node, the length of the longest chain of waits that it ends, or `least` if that is more. */
export function chainLengths<Node>(
  waitsFor: (node: Node) => Node[],
  least: (node: Node) => number = () => 0,
): (node: Node) => number {
  const lengths = new Map<Node, number>();
  const lengthOf = (node: Node): number => {
    const length =
      lengths.get(node) ?? waitsFor(node).reduce((most, each) => Math.max(most, lengthOf(each) + 1), least(node));
    lengths.set(node, length);
    return length;
  };
  return lengthOf;
}
