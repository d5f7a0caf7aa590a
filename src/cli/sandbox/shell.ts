import type { Access, AgentAccess } from "./access.ts";

/** One word of a POSIX shell, whatever the text holds. */
export function quoted(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function branchFor({ id, login, githubToken, paidanToken }: AgentAccess): string {
  const values = [login ?? id, githubToken ?? "", paidanToken ?? ""].map(quoted);
  return `    ${quoted(id)}) set -- ${values.join(" ")} ;;`;
}

/** A file for sh, bash or zsh to load. It changes only that shell: git's settings go through the environment. */
export function shellFile(access: Access): string {
  const everyone = [...access.agents, access.maintainer];
  const controller = access.agents.find(({ role }) => role === "controller") ?? access.maintainer;
  const variables = {
    GITHUB_API_URL: access.githubApiUrl,
    PAIDAN_URL: access.paidanUrl,
    BIFROST_URL: access.paidanUrl,
    PAIDAN_DATA: access.dataFolder,
    HUB: access.hub,
    CLONE_URL: access.cloneUrl,
    BOARD_URL: access.boardUrl,
  };
  const exports = Object.entries(variables).map(([name, value]) => `export ${name}=${quoted(value)}`);
  const usage = `Usage: become AGENT, which is one of: ${everyone.map(({ id }) => id).join(", ")}`;
  return `# Written by paidan sandbox, and removed when it stops.
${exports.join("\n")}
export no_proxy="127.0.0.1,\${no_proxy:-\${NO_PROXY:-localhost}}"
# Or paidan token and paidan board would open that database, and not the one in PAIDAN_DATA.
unset DATABASE_URL

# become AGENT: from now on, git, github, paidan and bifrost act as that agent in this shell.
become() {
  case "\${1-}" in
${everyone.map(branchFor).join("\n")}
    *) echo ${quoted(usage)} >&2; return 2 ;;
  esac
  export GITHUB_TOKEN="$2" PAIDAN_TOKEN="$3" BIFROST_TOKEN="$3"
  export GIT_AUTHOR_NAME="$1" GIT_AUTHOR_EMAIL="$1@users.noreply.github.com"
  export GIT_COMMITTER_NAME="$1" GIT_COMMITTER_EMAIL="$GIT_AUTHOR_EMAIL"
  export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=${quoted(`http.${access.githubApiUrl}/.extraHeader`)}
  export GIT_CONFIG_VALUE_0="Authorization: Bearer $2"
}

# github METHOD PATH [JSON]: one REST call. A path with no leading slash is inside the hub. A refusal goes to stderr.
github() (
  if [ $# -lt 2 ]; then echo 'Usage: github METHOD PATH [JSON], as in: github GET issues/1/comments' >&2; exit 2; fi
  case "$2" in /*) url="$GITHUB_API_URL$2" ;; *) url="$GITHUB_API_URL/repos/$HUB/$2" ;; esac
  if answer=$(curl -sS --fail-with-body -X "$1" -H "Authorization: Bearer $GITHUB_TOKEN" --data-raw "\${3-}" "$url")
  then printf '%s\\n' "$answer"
  else printf '%s\\n' "$answer" >&2; exit 1
  fi
)

become ${quoted(controller.id)}
`;
}
