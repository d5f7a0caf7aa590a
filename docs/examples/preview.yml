# Builds a preview of a pull request once the App has passed it.
name: Preview

on:
  check_run:
    types: [completed]

permissions:
  checks: read
  contents: read
  pull-requests: read

jobs:
  preview:
    # This only saves runs. The Action does the checking.
    if: github.event.check_run.name == 'paidan' && github.event.check_run.conclusion == 'success'
    runs-on: ubuntu-latest
    steps:
      - id: gate
        uses: OWNER/paidan@main
        with:
          app-id: ${{ vars.PAIDAN_APP_ID }}
          commit: ${{ github.event.check_run.head_sha }}
      - uses: actions/checkout@v5
        with:
          ref: ${{ steps.gate.outputs.commit }}
          persist-credentials: false
      - uses: actions/upload-artifact@v4
        with:
          name: preview-${{ steps.gate.outputs.pull-request }}
          path: chapters/
