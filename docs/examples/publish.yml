# Publishes after a merge, if the App passed it and every chapter is as it was signed.
name: Publish

on:
  push:
    branches: [main]
    paths: [chapters/**]

permissions:
  checks: read
  contents: read
  pull-requests: read

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - id: gate
        uses: OWNER/paidan@main
        with:
          app-id: ${{ vars.PAIDAN_APP_ID }}
          public-key: ${{ vars.PAIDAN_PUBLIC_KEY }}
          paths: chapters/
      - uses: actions/checkout@v5
      - name: Show who signed
        env:
          SIGNATURES: ${{ steps.gate.outputs.signatures }}
        run: jq -r '.[] | "\(.stage) \(.agent)"' <<< "$SIGNATURES"
      - uses: actions/upload-artifact@v4
        with:
          name: chapters
          path: chapters/
