/** A query that GitHub would refuse whole. */
export class QueryError extends Error {}

export interface Field {
  alias: string;
  name: string;
  args: Record<string, unknown>;
  selections: Selection[];
}

export interface Fragment {
  on: string;
  selections: Selection[];
}

export type Selection = Field | Fragment | { spread: string };

export interface Query {
  selections: Selection[];
  fragments: Map<string, Fragment>;
}

/** Whether the body of a request to /graphql asks for a write. */
export function isMutation(body: unknown): boolean {
  return /^\s*mutation\b/.test(`${(body as { query?: unknown } | undefined)?.query}`);
}

/** Reads one query or mutation and its fragments, and puts in the variables. Directives are not served. */
export function parseQuery(text: string, variables: Record<string, unknown>): Query {
  const tokens = (text.match(/"(?:[^"\\]|\\.)*"|#.*|\.{3}|-?\w+|[^\s,]/g) ?? []).filter((token) => token[0] !== "#");
  const declared = new Set<string>();
  let position = 0;

  const skip = (token: string): boolean => tokens[position] === token && ++position > 0;
  function take(pattern: RegExp): string {
    const token = tokens[position++] ?? "end of file";
    if (!pattern.test(token)) throw new QueryError(`Parse error on "${token}"`);
    return token;
  }
  const name = (): string => take(/^[A-Za-z_]\w*$/);
  function until<T>(end: string, item: () => T): T[] {
    const items = [];
    while (!skip(end)) items.push(item());
    return items;
  }

  function value(): unknown {
    if (skip("[")) return until("]", value);
    if (!skip("$")) return JSON.parse(take(/^(".*"|-?\d+|true|false|null)$/));
    const variable = name();
    if (!declared.has(variable)) throw new QueryError(`Variable $${variable} is used but not declared`);
    return variables[variable];
  }

  function argument(): [string, unknown] {
    const key = name();
    take(/^:$/);
    return [key, value()];
  }

  function declaration(): void {
    take(/^\$$/);
    const variable = name();
    declared.add(variable);
    take(/^:$/);
    let last = "";
    while (!["$", ")"].includes(tokens[position] ?? "")) last = take(/^(\w+|[[\]!])$/);
    if (last === "!" && (variables[variable] ?? null) === null) {
      throw new QueryError(`Variable $${variable} was provided invalid value`);
    }
  }

  function block(): Selection[] {
    take(/^\{$/);
    return until("}", selection);
  }

  function selection(): Selection {
    if (skip("...")) return skip("on") ? { on: name(), selections: block() } : { spread: name() };
    const alias = name();
    return {
      alias,
      name: skip(":") ? name() : alias,
      args: Object.fromEntries(skip("(") ? until(")", argument) : []),
      selections: tokens[position] === "{" ? block() : [],
    };
  }

  const query: Query = { selections: [], fragments: new Map() };
  do {
    if (skip("fragment")) {
      const fragment = name();
      take(/^on$/);
      query.fragments.set(fragment, { on: name(), selections: block() });
      continue;
    }
    if ((skip("query") || skip("mutation")) && !["(", "{"].includes(tokens[position] ?? "")) name();
    if (skip("(")) until(")", declaration);
    query.selections = block();
  } while (position < tokens.length);
  return query;
}
