import { readFileSync } from "node:fs";
import { Ajv, type AnySchema, type ValidateFunction } from "ajv";
import addFormats from "ajv-formats";
import type { Call } from "../../src/sandbox/index.ts";

interface Operation {
  method: string;
  path: string;
  query: Record<string, AnySchema>;
  body?: { properties?: object };
  responses: Record<string, AnySchema>;
}

type Recorded = Pick<Call, "method" | "path" | "status"> &
  Partial<Pick<Call, "query" | "operation" | "faulted" | "requestBody" | "responseBody">>;

export const description: { operations: Record<string, Operation>; schemas: Record<string, AnySchema> } = JSON.parse(
  readFileSync(new URL("../fixtures/openapi/github.json", import.meta.url), "utf8"),
);

// Compiling is the slow part, so each schema is compiled on first use, once, and without optimising.
const settings = { strict: false, validateSchema: false, inlineRefs: false, code: { optimize: false } };
const [exact, coercing] = [false, true].map((coerceTypes) => {
  const ajv = new Ajv({ ...settings, coerceTypes, logger: false, schemas: description.schemas });
  addFormats.default(ajv);
  return ajv;
}) as [Ajv, Ajv];
const compiled = new Map<string, ValidateFunction>();

/** GitHub lists only some of the errors that an operation gives, but all of them carry a message. */
const anyError = { type: "object", required: ["message"] };

function check(ajv: Ajv, what: string, key: string, schema: AnySchema, value: unknown): string[] {
  const validate = compiled.get(key) ?? ajv.compile(schema);
  compiled.set(key, validate);
  if (validate(value)) return [];
  return (validate.errors ?? []).map(
    ({ instancePath, message, params }) => `${what}${instancePath} ${message} ${JSON.stringify(params)}`,
  );
}

function queryViolations({ operation: id, query }: Recorded, operation: Operation): string[] {
  const schema = { type: "object", properties: operation.query, additionalProperties: false };
  return check(coercing, "query", `${id} query`, schema, { ...query });
}

function requestViolations({ operation: id, requestBody }: Recorded, { body }: Operation): string[] {
  const sent = requestBody ?? {};
  if (!body) return Object.keys(sent).length > 0 ? ["request has a body, but the operation takes none"] : [];
  // GitHub ignores a field that it doesn't know, which would hide a misspelt one.
  const unknown = Object.keys(sent).filter((name) => body.properties && !(name in body.properties));
  return [
    ...unknown.map((name) => `request has the unknown field ${name}`),
    ...check(exact, "request", `${id} request`, body, sent),
  ];
}

function responseViolations(
  { operation: id, status, faulted, responseBody }: Recorded,
  operation: Operation,
): string[] {
  if (faulted || status === 0 || status === 304 || Buffer.isBuffer(responseBody)) return [];
  const schema = operation.responses[status] ?? (status > 300 ? anyError : undefined);
  if (!schema) return [`response has the undocumented status ${status}`];
  // Where GitHub gives a choice of errors, a plain one fits more than one of them.
  const choice = status > 300 && typeof schema === "object" && schema.oneOf;
  return check(exact, "response", `${id} ${status}`, choice ? { anyOf: choice } : schema, responseBody);
}

/** A query may miss what it looks for, and a commit may be turned down, but neither may be malformed. */
function graphqlViolations({ responseBody }: Recorded): string[] {
  const { errors = [] } = (responseBody ?? {}) as { errors?: { type?: string; message: string }[] };
  return errors.filter(({ type }) => type === undefined).map(({ message }) => `POST /graphql: ${message}`);
}

/** How a call departs from GitHub's OpenAPI description. The sandbox must be started with `recordBodies`. */
export function schemaViolations(call: Recorded): string[] {
  if (call.path === "/graphql") return graphqlViolations(call);
  const operation = description.operations[call.operation ?? ""];
  const violations = operation
    ? [queryViolations, requestViolations, responseViolations].flatMap((find) => find(call, operation))
    : ["unknown operation"];
  return violations.map((violation) => `${call.method} ${call.path}: ${violation}`);
}
