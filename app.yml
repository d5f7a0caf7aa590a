# The GitHub App manifest that `paidan setup` registers and `paidan doctor` compares with.
# Setup adds the name, the home page and the webhook's address.
description: Dispatches work to AI agents, and gates merges on four signed, locked stages.
public: false

default_permissions:
  checks: write # the gate
  contents: write # reading changes; committing the records and the ledger
  issues: write # comments, labels and reactions on tasks
  pull_requests: write # the same on pull requests; reading reviews
  merge_queues: read # judging a merge queue's commits
  statuses: read # commit statuses that requireChecks names
  metadata: read # roles and branch rules

default_events:
  - check_run
  - check_suite
  - issue_comment
  - issues
  - merge_group
  - pull_request
  - pull_request_review
  - pull_request_review_comment
  - push
  - repository
  - status
