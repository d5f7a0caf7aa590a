import type { Host, Problem } from "./adapter.ts";

const basics = [
  /^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_(CONFIG|DATA|CACHE|STATE)_HOME)$/,
  /^((HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/i,
];

/** The variables that hold a credential of paidan or GitHub, or lead to one. */
const credentialNames = [
  /^(PAIDAN|BIFROST|GITHUB|GH)_\w*(TOKEN|SECRET|KEY|PAT)$/,
  /^(PRIVATE_KEY|PRIVATE_KEY_PATH|WEBHOOK_SECRET|DATABASE_URL|PGPASSWORD|PGPASSFILE|PAIDAN_DATA|PAIDAN_NOTIFY)$/,
  /^(GIT_ASKPASS|SSH_AUTH_SOCK)$/,
];
const tokenShape = /(?<![A-Za-z\d])(?:(?:gh[pousr]|github_pat)_\w{20}|(?:sk-paidan-|pdb_)[\da-f]{20})/;
/** A shorter value could be part of an innocent one by chance. */
const minSecretLength = 12;

function isCredentialName(name: string, host: Host): boolean {
  return host.tokenVariables.includes(name) || credentialNames.some((pattern) => pattern.test(name));
}

/** Also true of a copy under another name. */
function isCredential(name: string, host: Host): boolean {
  const value = host.env[name] ?? "";
  if (isCredentialName(name, host) || tokenShape.test(value)) return true;
  return Object.entries(host.env).some(
    ([other, secret = ""]) =>
      // A path is no secret, and may well be the start of HOME or PATH.
      secret.length >= minSecretLength &&
      !/^[./~]/.test(secret) &&
      isCredentialName(other, host) &&
      value.includes(secret.trim()),
  );
}

/** The part of the runner's environment that a program gets: the basics, its model's variables and the `named` ones. */
export function allowedEnvironment(host: Host, named: string[] = [], ofModel?: RegExp): Record<string, string> {
  const isAllowed = (name: string) =>
    named.includes(name) || ofModel?.test(name) || basics.some((pattern) => pattern.test(name));
  return Object.fromEntries(
    Object.entries(host.env).flatMap(([name, value]) =>
      value !== undefined && isAllowed(name) && !isCredential(name, host) ? [[name, value]] : [],
    ),
  );
}

/** What is wrong with the variables that the entry's `key` names. */
export function variableProblems(host: Host, key: string, names: string[] = []): Problem[] {
  return names.flatMap((name) => {
    if (isCredential(name, host)) {
      return { key, message: `${name} holds a credential of paidan or GitHub, which no agent gets. Take it out.` };
    }
    return host.env[name]?.trim() ? [] : { key, message: `${name} is not set. Set it before you start the runner.` };
  });
}
