# The rest of this file runs first, so that a push that it refuses is none of our business.
if [ "${SNOWBALL_INSIDE_HOOK-}" != "$0" ] && command -v git-snowball >/dev/null 2>&1; then
	snowball_input=$(cat && echo .)
	printf %s "${snowball_input%.}" | env SNOWBALL_INSIDE_HOOK="$0" "$0" "$@" || exit
	# 77 stops a push that would itself send private decisions. No failure of ours does.
	printf %s "${snowball_input%.}" | SNOWBALL_HEEDED=1 git-snowball hook git pre-push "$@" || [ $? != 77 ]
	exit
fi
unset SNOWBALL_INSIDE_HOOK
