.snowball:
  image: rust:1.95
  stage: test
  needs: []
  timeout: 20m
  inherit:
    default: [tags]
  variables:
    GIT_DEPTH: "0"
    # Where git-snowball comes from. That code runs with write access, so name only what you trust.
    # Fill in the quotes, or set CI/CD variables of these names, with "Protect variable" unticked.
    # The address of a release's files, and optionally the checksum of its SHA256SUMS.
    SNOWBALL_RELEASE: "@RELEASE@"
    SNOWBALL_SHA256: ""
    # Where there is no release, the arguments of `cargo install`: --git URL --rev COMMIT.
    SNOWBALL_SOURCE: ""
  cache:
    key: git-snowball
    paths: [.snowball-ci/]
    when: always
  before_script:
    - |
      INSTALL_GIT_SNOWBALL
    - export PATH="$CI_PROJECT_DIR/.snowball-ci/bin:$PATH"

# Reads only, needs no token and runs none of the project's code, so it is safe on a fork's
# merge request. Where the refs lack a decision, it is read from the committed files.
snowball-review:
  extends: .snowball
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # A pipeline for merged results starts on a temporary merge.
    - git checkout --quiet --detach "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-HEAD}"
    - git fetch --no-tags origin '+refs/snowball/*:refs/snowball/remotes/origin/*'
    - git snowball review "$CI_MERGE_REQUEST_DIFF_BASE_SHA..HEAD"
    - git snowball review "$CI_MERGE_REQUEST_DIFF_BASE_SHA..HEAD" --format html > snowball-review.html
    - git snowball review "$CI_MERGE_REQUEST_DIFF_BASE_SHA..HEAD" --format markdown > snowball-review.md
    - git snowball finish --check --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
  artifacts:
    when: always
    expose_as: Decisions
    paths: [snowball-review.html, snowball-review.md]

# Gives a squash or rebase merge its notes, for people who have only git. It pushes with the job's
# own token where the project allows that, or else with SNOWBALL_PUSH_TOKEN: a masked, protected
# variable that holds a token with the write_repository scope alone.
snowball-sync:
  extends: .snowball
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # Push rules may want commits from a member.
  variables:
    GIT_AUTHOR_NAME: $GITLAB_USER_NAME
    GIT_AUTHOR_EMAIL: $GITLAB_USER_EMAIL
    GIT_COMMITTER_NAME: $GITLAB_USER_NAME
    GIT_COMMITTER_EMAIL: $GITLAB_USER_EMAIL
  script:
    - |
      if [ -n "${SNOWBALL_PUSH_TOKEN:-}" ]; then
        export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=remote.origin.pushurl
        export GIT_CONFIG_VALUE_0="${CI_PROJECT_URL%%://*}://oauth2:$SNOWBALL_PUSH_TOKEN@${CI_PROJECT_URL#*://}.git"
      fi
    - git snowball sync origin
