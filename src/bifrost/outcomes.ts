export type SessionRefusal = { code: "no-session" };

export type SessionNotice = { kind: "session"; session: string };
