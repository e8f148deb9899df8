name: Decisions

on:
  pull_request:
  push:
    branches: ["main"]

permissions: {}

# An older run must not overwrite a newer report.
concurrency:
  group: snowball-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  # Where git-snowball comes from. That code runs with write access, so name only what you trust.
  # Fill in the quotes, or set repository variables of these names.
  # The address of a release's files, and optionally the checksum of its SHA256SUMS.
  SNOWBALL_RELEASE: ${{ vars.SNOWBALL_RELEASE || '@RELEASE@' }}
  SNOWBALL_SHA256: ${{ vars.SNOWBALL_SHA256 || '' }}
  # Where there is no release, the arguments of `cargo install`: --git URL --rev COMMIT.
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
      report: ${{ steps.report.outputs.report }}
      notable: ${{ steps.report.outputs.notable }}
    env:
      BASE: origin/${{ github.base_ref }}
    steps:
      - &restore
        id: cache
        if: env.SNOWBALL_RELEASE == ''
        uses: actions/cache/restore@v5
        with: &build
          path: ${{ runner.temp }}/.snowball-ci
          key: snowball-${{ runner.os }}-${{ runner.arch }}-${{ env.SNOWBALL_SOURCE }}
      - &install
        name: Install git-snowball
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          INSTALL_GIT_SNOWBALL
      # At once, so that a job that fails keeps its build too.
      - &save
        if: env.SNOWBALL_RELEASE == '' && steps.cache.outputs.cache-hit != 'true'
        uses: actions/cache/save@v5
        with: *build
      - &path
        name: Put it on PATH
        run: echo "$RUNNER_TEMP/.snowball-ci/bin" >> "$GITHUB_PATH"
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
      # A fork's own decisions are not here. They are read from the files that it committed.
      - name: Fetch the decisions
        run: git fetch --no-tags origin '+refs/snowball/*:refs/snowball/remotes/origin/*'
      - name: Write the report
        id: report
        run: |
          mkdir "$RUNNER_TEMP/review"
          git snowball review "$BASE..HEAD" --format html > "$RUNNER_TEMP/review/review.html"
          git snowball review "$BASE..HEAD" --format markdown > "$RUNNER_TEMP/review/review.md"
          cat "$RUNNER_TEMP/review/review.md" >> "$GITHUB_STEP_SUMMARY"
          echo "report=$(base64 < "$RUNNER_TEMP/review/review.md" | tr -d '\n')" >> "$GITHUB_OUTPUT"
          if git snowball review "$BASE..HEAD" --json | grep -E '"title":|"retried":\[\{' > /dev/null; then
            echo notable=true >> "$GITHUB_OUTPUT"
          fi
      # This action does not work on Enterprise Server.
      - if: github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com')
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
      !cancelled() && needs.review.outputs.report != '' &&
      github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - name: Write or update the comment
        env:
          GH_TOKEN: ${{ github.token }}
          GH_ENTERPRISE_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          REPORT: ${{ needs.review.outputs.report }}
          NOTABLE: ${{ needs.review.outputs.notable }}
        run: |
          export GH_HOST="${GITHUB_SERVER_URL#*://}"
          echo "$REPORT" | base64 --decode > review.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.type == "Bot" and (.body | startswith("<!-- git-snowball review -->"))) | .id'
          found=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours")
          if [ -n "$found" ]; then
            gh api --silent --method PATCH "$issues/comments/$(echo "$found" | tail -n 1)" --field body=@review.md
          elif [ -n "$NOTABLE" ]; then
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
      - *save
      - *path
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
