# For Gitea and Forgejo. It uses no actions, so the server needs no way to download them.
name: Decisions

on:
  pull_request:
  push:
    branches: ["main"]

# An older run must not overwrite a newer report.
concurrency:
  group: snowball-${{ github.ref }}

env:
  # Where git-snowball comes from. That code runs with write access, so name only what you trust.
  # Fill in the quotes, or set repository variables of these names.
  # The address of a release's files, and optionally the checksum of its SHA256SUMS.
  SNOWBALL_RELEASE: ${{ vars.SNOWBALL_RELEASE || '@RELEASE@' }}
  SNOWBALL_SHA256: ${{ vars.SNOWBALL_SHA256 || '' }}
  # Where there is no release, the arguments of `cargo install`: --git URL --rev COMMIT.
  SNOWBALL_SOURCE: ${{ vars.SNOWBALL_SOURCE || '' }}

jobs:
  # Runs none of the project's code. A mirror on GitHub skips both jobs.
  review:
    if: github.event_name == 'pull_request' && github.server_url != 'https://github.com'
    runs-on: ubuntu-latest
    container: rust:1.95
    permissions:
      contents: read
      issues: write
      pull-requests: write
    env:
      BASE: origin/${{ github.base_ref }}
    steps:
      - name: Install git-snowball
        run: |
          INSTALL_GIT_SNOWBALL
          echo "$root/bin" >> "$GITHUB_PATH"
      - name: Check out
        env:
          TOKEN: ${{ github.token }}
        run: |
          git init --quiet
          git remote add origin "${GITHUB_SERVER_URL%/}/$GITHUB_REPOSITORY.git"
          git config http.extraHeader "Authorization: Basic $(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')"
          git fetch --quiet --no-tags origin '+refs/heads/*:refs/remotes/origin/*' '+refs/snowball/*:refs/snowball/remotes/origin/*' "$GITHUB_REF"
          git checkout --quiet --detach "$GITHUB_SHA"
      - name: Write the report
        run: git snowball review "$BASE..HEAD"
      # A fork's pull request gets no token that can write. Its report is the step above.
      - name: Write or update the comment
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          issues="${GITHUB_SERVER_URL%/}/api/v1/repos/$GITHUB_REPOSITORY/issues"
          api() { curl -fsS -H "Authorization: token $TOKEN" -H 'Content-Type: application/json' "$@"; }
          work=$(mktemp -d)
          git snowball review "$BASE..HEAD" --format markdown > "$work/review.md"
          perl -MJSON::PP -0777 -ne 'print JSON::PP->new->encode({ body => $_ })' "$work/review.md" > "$work/comment"
          api -o "$work/comments" "$issues/$NUMBER/comments"
          # The server's own users have ids below zero.
          found=$(perl -MJSON::PP -0777 -ne 'print "$_->{id}\n" for grep { $_->{user}{id} < 0 && $_->{body} =~ /^<!-- git-snowball review -->/ } @{ decode_json $_ }' "$work/comments" | tail -n 1)
          if [ -n "$found" ]; then
            api -o /dev/null -X PATCH --data-binary "@$work/comment" "$issues/comments/$found"
          elif git snowball review "$BASE..HEAD" --json | grep -E '"title":|"retried":\[\{' > /dev/null; then
            api -o /dev/null --data-binary "@$work/comment" "$issues/$NUMBER/comments"
          fi
      - name: Check that the decision files are up to date
        run: git snowball finish --check --base "$BASE"

  # Gives a squash or rebase merge its notes, for people who have only git.
  sync:
    if: github.event_name == 'push' && github.server_url != 'https://github.com'
    runs-on: ubuntu-latest
    container: rust:1.95
    permissions:
      contents: write
    steps:
      - name: Install git-snowball
        run: |
          INSTALL_GIT_SNOWBALL
          echo "$root/bin" >> "$GITHUB_PATH"
      - name: Check out
        env:
          TOKEN: ${{ github.token }}
        run: |
          git init --quiet
          git remote add origin "${GITHUB_SERVER_URL%/}/$GITHUB_REPOSITORY.git"
          git config http.extraHeader "Authorization: Basic $(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\n')"
          git fetch --quiet --no-tags origin '+refs/heads/*:refs/remotes/origin/*' '+refs/snowball/*:refs/snowball/remotes/origin/*' "$GITHUB_REF"
          git checkout --quiet --detach "$GITHUB_SHA"
      - name: Carry decisions to the merged commits
        run: git snowball sync origin
