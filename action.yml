name: paidan gate
description: Fails unless the paidan App has passed this change, and the given paths are as they were signed.

inputs:
  app-id:
    description: The App's numeric id. Checks from anyone else are ignored.
    required: true
  token:
    description: A token that can read checks, contents and pull requests.
    default: ${{ github.token }}
  pull-request:
    description: The number of the pull request to judge. By default the event says.
  commit:
    description: The full hash of the commit to judge. By default the event says.
  wait:
    description: Seconds to wait for the App's first verdict, up to 3600.
    default: "30"
  paths:
    description: Files, folders or globs, one a line. Every file must be as a done task signed it.
    default: none
  require-verdict:
    description: With false, only the paths and the ledger are checked. For runs that have no pull request.
    default: "true"
  public-key:
    description: What `paidan public-key` prints, followed by any earlier keys. Give it with paths, so that files are confirmed from the ledger, which outlasts GitHub's check runs.
    default: none
  hub:
    description: The owner/name that holds the ledger. By default the verdict's hub, or else this repository.
  hub-token:
    description: A token that can read the hub's contents, if that is another, private repository.
  records-branch:
    description: The roster's records.branch, if it sets one.
  ledger-head:
    description: A hash seen earlier, which the ledger must still hold.

outputs:
  passed:
    description: true or false.
  conclusion:
    description: The App's verdict (success, in_progress or failure), or none.
  pull-request:
    description: The pull request's number.
  task:
    description: The number of the task's issue. Empty for a pull request with no task.
  stage:
    description: The task's stage, such as B-refine.
  signatures:
    description: A JSON array of stage, agent, strength, commit and at.
  locks:
    description: A JSON array of stage and patterns.
  commit:
    description: The commit at which the paths were checked.
  ledger-head:
    description: The hash of the verified ledger's last event.

runs:
  using: node24
  main: action/index.mjs

branding:
  icon: lock
  color: green
