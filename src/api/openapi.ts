import { z } from "zod";
import { apiLimits, apiRoot } from "./basics.ts";
import { type Operation, operations, pathParameters } from "./operations.ts";
import { errorOutput, receiptOutput } from "./outputs.ts";

type Json = Record<string, unknown>;

// Answers are described as inputs too, so that a field added later breaks no client that validates them.
function schemaOf(schema: z.ZodType): Json {
  const { $schema: _, ...described } = z.toJSONSchema(schema, { io: "input" });
  return described;
}

function content(schema: Json): Json {
  return { "application/json": { schema } };
}

function failure(description: string): Json {
  return { description, content: content({ $ref: "#/components/schemas/Error" }) };
}

const keyHeader = {
  name: "Idempotency-Key",
  in: "header",
  description: "Any text of your own. A repeat with the same key changes nothing and gets the first outcome.",
  schema: { type: "string", minLength: 1, maxLength: 200 },
};

function parametersOf({ path, query, body }: Operation): Json[] {
  const inPath = Object.entries(pathParameters).filter(([name]) => path.includes(`{${name}}`));
  return [
    ...inPath.map(([name, schema]) => ({ name, in: "path", required: true, schema: schemaOf(schema) })),
    ...Object.entries<z.ZodType>(query?.shape ?? {}).map(([name, schema]) => ({
      name,
      in: "query",
      required: !schema.safeParse(undefined).success,
      schema: schemaOf(schema),
    })),
    ...(body ? [keyHeader] : []),
  ];
}

function describe(operationId: string, operation: Operation): Json {
  const { summary, body, output } = operation;
  const answer = content(output === receiptOutput ? { $ref: "#/components/schemas/Receipt" } : schemaOf(output));
  return {
    operationId,
    summary,
    parameters: parametersOf(operation),
    ...(body && { requestBody: { content: content(schemaOf(body)) } }),
    responses: {
      200: { description: "Done.", content: answer },
      400: failure("The request can't be read, or a field is past its limit."),
      401: failure("The token is missing, unknown or revoked."),
      404: failure("There is no such task or session."),
      429: {
        ...failure(`More than ${apiLimits.requestsPerMinute} requests in a minute.`),
        headers: { "Retry-After": { schema: { type: "integer" } } },
      },
      503: failure("The server can't answer just now. Try again."),
      ...(body && {
        202: { description: "Stored, and not yet judged.", content: answer },
        409: failure("The idempotency key was used for another request."),
        413: failure(`The body is over ${apiLimits.bodyBytes} bytes.`),
        422: failure("The rules refused it."),
      }),
      ...(operation.forRunners && {
        202: undefined,
        403: failure("The token was made without --work."),
        409: failure("The job is over or taken, the parent is stale, or the key was used for another request."),
        413: failure("The body or the delivery is past its limit."),
        422: failure("The rules, or GitHub, refused it."),
      }),
    },
  };
}

export function openApiDocument(): Json {
  const described = Object.entries(operations);
  return {
    openapi: "3.1.0",
    info: { title: "paidan agents' API", version: "1" },
    servers: [{ url: apiRoot }],
    security: [{ token: [] }],
    paths: Object.fromEntries(described.map(([id, each]) => [each.path, { [each.method]: describe(id, each) }])),
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: { Error: schemaOf(errorOutput), Receipt: schemaOf(receiptOutput) },
    },
  };
}
