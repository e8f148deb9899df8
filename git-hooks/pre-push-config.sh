! command -v git-snowball >/dev/null 2>&1 || SNOWBALL_HEEDED=1 git-snowball hook git pre-push "$@" || [ $? != 77 ] || exit 1; :
