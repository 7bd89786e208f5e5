# For .github/workflows/ of a repository with PluginInstalls in teams/ and PluginPolicies in policies/.
# Set the repository's variables PLUGATE_GIT and PLUGATE_COMMIT to the plugate that your operator runs.
name: Check plugins

# Not pull_request_target: a fork's files must never meet a secret or a token that can write.
on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # The merge commit, and its first parent, which is the base.
          fetch-depth: 2
          persist-credentials: false

      - name: Install plugate
        env:
          PLUGATE_GIT: ${{ vars.PLUGATE_GIT }}
          PLUGATE_COMMIT: ${{ vars.PLUGATE_COMMIT }}
        # Outside the checkout, whose toolchain and Cargo settings the pull request controls.
        working-directory: ${{ runner.temp }}
        run: |
          cargo install --locked --git "$PLUGATE_GIT" --rev "$PLUGATE_COMMIT" plugate

      - name: Check
        run: |
          verdict=0
          plugate check teams policies --base HEAD^ -o markdown > "$RUNNER_TEMP/report.md" || verdict=$?
          cat "$RUNNER_TEMP/report.md" >> "$GITHUB_STEP_SUMMARY"
          exit "$verdict"

      # A fork's token cannot comment. Its report is the job's summary.
      - name: Comment
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          if [ -s "$RUNNER_TEMP/report.md" ]; then
            gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/report.md"
          fi
