# Runs an agent whose roster entry says `notify: dispatch`, each time that it is its turn.
name: Call the writer

on:
  repository_dispatch:
    types: [paidan]

permissions:
  contents: read

# One run at a time for each task and agent, so that a repeated event waits for the first.
concurrency: paidan-${{ github.event.client_payload.task }}-${{ github.event.client_payload.agent }}

jobs:
  writer:
    if: github.event.client_payload.agent == 'writer'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      # If GitHub's answer is lost, the bot sends the event again with the same id. The cache remembers the ids.
      - id: seen
        uses: actions/cache@v4
        with:
          path: .paidan-call
          key: paidan-call-${{ github.event.client_payload.id }}
      - name: Run the agent
        if: steps.seen.outputs.cache-hit != 'true'
        # The text holds what people wrote, so it goes in through the environment and never into the script.
        env:
          GH_TOKEN: ${{ secrets.WRITER_GITHUB_TOKEN }}
          TASK: ${{ github.event.client_payload.task }}
          STAGE: ${{ github.event.client_payload.stage }}
          ACTION: ${{ github.event.client_payload.action }}
          TEXT: ${{ github.event.client_payload.text }}
        run: |
          if [ "$ACTION" = ack ]; then gh issue comment "$TASK" --body /ack; fi
          printf '%s\n' "$TEXT" | ./my-agent --task "$TASK" --stage "$STAGE"
          touch .paidan-call
