# The rest of this file runs first, so that its veto also keeps decisions at home.
if [ "${SNOWBALL_INSIDE_HOOK-}" != "$0" ] && command -v git-snowball >/dev/null 2>&1; then
	snowball_input=$(cat && echo .)
	printf %s "${snowball_input%.}" | env SNOWBALL_INSIDE_HOOK="$0" "$0" "$@" || exit
	printf %s "${snowball_input%.}" | git-snowball hook git pre-push "$@" || :
	exit 0
fi
unset SNOWBALL_INSIDE_HOOK
