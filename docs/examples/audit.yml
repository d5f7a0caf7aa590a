# Each night, verifies the ledger and compares the chapters with it.
name: Audit

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  checks: read
  contents: read
  pull-requests: read

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/paidan@main
        with:
          app-id: ${{ vars.PAIDAN_APP_ID }}
          public-key: ${{ vars.PAIDAN_PUBLIC_KEY }}
          require-verdict: false
          paths: |
            chapters/*.md
