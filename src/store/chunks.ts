/** Keeps a statement's parameters well inside both databases' limits. */
export function chunks<Item>(items: Item[], size = 200): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
