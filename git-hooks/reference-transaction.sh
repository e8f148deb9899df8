if [ "$1" = committed ] && command -v git-snowball >/dev/null 2>&1; then
	snowball_input=$(cat && echo .)
	printf %s "${snowball_input%.}" | git-snowball hook git reference-transaction "$@" || :
	# The rest of this file gets the same input.
	[ "$snowball_input" = . ] || exec <<-EOF
		${snowball_input%?.}
	EOF
fi
