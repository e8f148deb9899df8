name: Decisions

on:
  pull_request:
  push:
    branches: ["main"]

permissions: {}

env:
  # Put the arguments of `cargo install` between the quotes: --git URL --rev COMMIT. There is no
  # default, because that code runs with write access. A repository variable overrides them.
  SNOWBALL_SOURCE: ${{ vars.SNOWBALL_SOURCE || '' }}

jobs:
  # Reads only, and runs none of the project's code, so it is safe on a fork's pull request.
  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    outputs:
      reported: ${{ steps.upload.outcome }}
    env:
      BASE: origin/${{ github.base_ref }}
    steps:
      - &restore
        id: cache
        uses: actions/cache@v5
        with:
          path: ~/.cargo/bin/git-snowball
          key: git-snowball-${{ runner.os }}-${{ runner.arch }}-${{ env.SNOWBALL_SOURCE }}
      # Before the checkout, whose rust-toolchain.toml would choose the compiler.
      - &install
        name: Install git-snowball
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          : "${SNOWBALL_SOURCE:?say where git-snowball comes from, as --git URL --rev COMMIT, in this workflow or in a repository variable}"
          echo "$SNOWBALL_SOURCE" | xargs cargo install --locked
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
      # A fork's own decisions are not here. They are read from the files that it committed.
      - name: Fetch the decisions
        run: git fetch --no-tags origin '+refs/snowball/*:refs/snowball/remotes/origin/*'
      - name: Write the report
        run: |
          mkdir "$RUNNER_TEMP/review"
          git snowball review "$BASE..HEAD" --format html > "$RUNNER_TEMP/review/review.html"
          git snowball review "$BASE..HEAD" --format markdown > "$RUNNER_TEMP/review/review.md"
          cat "$RUNNER_TEMP/review/review.md" >> "$GITHUB_STEP_SUMMARY"
      - id: upload
        uses: actions/upload-artifact@v6
        with:
          name: snowball-review
          path: ${{ runner.temp }}/review
          overwrite: true
      - name: Check that the decision files are up to date
        run: git snowball finish --check --base "$BASE"

  # A fork's pull request gets no token that can write. Its report is the run's summary.
  comment:
    needs: review
    if: >-
      !cancelled() && needs.review.outputs.reported == 'success' &&
      github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: snowball-review
      - name: Write or update the comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.type == "Bot" and (.body | startswith("<!-- git-snowball review -->"))) | .id'
          found=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours")
          if [ -n "$found" ]; then
            gh api --silent --method PATCH "$issues/comments/$(echo "$found" | tail -n 1)" --field body=@review.md
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field body=@review.md
          fi

  # Gives a squash or rebase merge its notes, for people who have only git.
  sync:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - *restore
      - *install
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - name: Carry decisions to the merged commits
        run: git snowball sync origin
        env:
          GIT_AUTHOR_NAME: &bot github-actions[bot]
          GIT_AUTHOR_EMAIL: &address 41898282+github-actions[bot]@users.noreply.github.com
          GIT_COMMITTER_NAME: *bot
          GIT_COMMITTER_EMAIL: *address
