import { type Field, parseQuery, type Query, QueryError, type Selection } from "./parse.ts";

/** An object of the schema: its type, then its interfaces. A field that takes arguments is a function of them. */
export class GraphObject {
  readonly fields: Record<string, unknown>;

  constructor(
    readonly types: string[],
    fields: Record<string, unknown>,
  ) {
    this.fields = { __typename: types[0], ...fields };
  }
}

/** Stands for a field that failed: null in the data, with an entry in `errors`. */
export class Failed {
  constructor(
    readonly type: string,
    readonly message: string,
  ) {}
}

export class Missing extends Failed {
  constructor(message: string) {
    super("NOT_FOUND", message);
  }
}

type Path = (string | number)[];

function fieldsFor(object: GraphObject, selections: Selection[], query: Query, within: string[] = []): Field[] {
  return selections.flatMap((selection) => {
    if ("name" in selection) return [selection];
    const spread = "spread" in selection ? selection.spread : "";
    if (spread && within.includes(spread)) throw new QueryError(`Fragment ${spread} contains an infinite loop`);
    const fragment = "spread" in selection ? query.fragments.get(spread) : selection;
    if (!fragment) throw new QueryError(`Fragment ${spread} was used, but not defined`);
    return object.types.includes(fragment.on) ? fieldsFor(object, fragment.selections, query, [...within, spread]) : [];
  });
}

/** The body of GitHub's answer, whose status is 200 even when the query fails. */
export function execute(root: GraphObject, text: string, variables: Record<string, unknown>): object {
  const errors: object[] = [];

  function resolve(value: unknown, selections: Selection[], query: Query, path: Path): unknown {
    if (Array.isArray(value)) return value.map((item, index) => resolve(item, selections, query, [...path, index]));
    if (value instanceof Failed) {
      errors.push({ type: value.type, path, message: value.message });
      return null;
    }
    if (!(value instanceof GraphObject)) return value ?? null;
    if (selections.length === 0) throw new QueryError(`Field '${path.at(-1)}' must have selections`);
    const result: Record<string, unknown> = {};
    const fields = fieldsFor(value, selections, query);
    for (const { alias, name, args } of fields) {
      if (alias in result) continue;
      if (!Object.hasOwn(value.fields, name)) {
        throw new QueryError(`Field '${name}' doesn't exist on type '${value.types[0]}'`);
      }
      const field = value.fields[name];
      const merged = fields.flatMap((other) => (other.alias === alias ? other.selections : []));
      result[alias] = resolve(typeof field === "function" ? field(args) : field, merged, query, [...path, alias]);
    }
    return result;
  }

  try {
    const query = parseQuery(text, variables);
    return { data: resolve(root, query.selections, query, []), ...(errors.length > 0 && { errors }) };
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    return { errors: [{ message: error.message }] };
  }
}
