/** What GitHub says when it won't do something. The API turns it into an answer; user verbs throw it. */
export class HttpError extends Error {
  readonly status: number;
  readonly errors: object[] | undefined;
  readonly headers: Record<string, string>;

  constructor(status: number, message: string, more: { errors?: object[]; headers?: Record<string, string> } = {}) {
    super(message);
    this.status = status;
    this.errors = more.errors;
    this.headers = more.headers ?? {};
  }
}

export function found<T>(value: T | undefined, message = "Not Found", status = 404): T {
  if (value === undefined) throw new HttpError(status, message);
  return value;
}

export function invalid(resource: string, field: string, message: string, code = "custom"): HttpError {
  return new HttpError(422, "Validation Failed", { errors: [{ resource, field, code, message }] });
}

export function limitLength(resource: string, field: string, text: string, maximum: number): void {
  if (text.length > maximum && [...text].length > maximum) {
    throw invalid(resource, field, `${field} is too long (maximum is ${maximum} characters)`);
  }
}
