! command -v git-snowball >/dev/null 2>&1 || git-snowball hook git @HOOK@ "$@" || :
