# Opens a pull request for each plugin in teams/ whose own content changed upstream. Merging it is the
# acceptance, so require a review on the default branch, and let Actions create pull requests.
# It needs the same variables as check.yaml.
name: Update plugins

on:
  schedule:
    - cron: "17 5 * * 1-5"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: update-plugins

jobs:
  update:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5

      - name: Install plugate
        env:
          PLUGATE_GIT: ${{ vars.PLUGATE_GIT }}
          PLUGATE_COMMIT: ${{ vars.PLUGATE_COMMIT }}
        working-directory: ${{ runner.temp }}
        run: |
          cargo install --locked --git "$PLUGATE_GIT" --rev "$PLUGATE_COMMIT" plugate

      # Only the installs' names reach a command line, and those are of a-z, 0-9, dots and dashes.
      - name: Propose
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email 'github-actions[bot]@users.noreply.github.com'
          report="$RUNNER_TEMP/report.md"
          # A source that is down fails the job, but only after the others have their pull requests.
          failed=0
          plugate accept teams --update --dry-run -o json > "$RUNNER_TEMP/updates.json" 2> "$RUNNER_TEMP/log" || failed=1
          for name in $(jq -r 'map(.name) | unique | .[]' "$RUNNER_TEMP/updates.json"); do
            branch="plugate/$name"
            git switch --quiet --force-create "$branch" "$GITHUB_SHA"
            plugate accept teams --update --plugin "$name" --yes >> "$RUNNER_TEMP/log" 2>&1 || failed=1
            git commit --quiet --all --message "Update $name" || continue
            # The same proposal again would only dismiss its reviews.
            if git fetch --quiet origin "$branch" 2> /dev/null && git diff --quiet FETCH_HEAD HEAD; then continue; fi
            # A pull request that Actions opens starts no workflow, so its text is the check.
            plugate check teams policies --base "$GITHUB_SHA" -o markdown > "$report" || failed=1
            git push --quiet --force origin "$branch"
            gh pr create --head "$branch" --title "Update $name" --body-file "$report" ||
              gh pr edit "$branch" --body-file "$report"
          done
          # The log quotes plugins, so the runner must take none of it for a command.
          echo "::stop-commands::$(openssl rand -hex 16)"
          cat "$RUNNER_TEMP/log"
          exit "$failed"
