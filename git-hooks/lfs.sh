# Git LFS cannot install its hook over this file, and without that it uploads nothing.
if [ -d "${0%/*}/../lfs" ] && command -v git-lfs >/dev/null 2>&1; then
	snowball_input=$(cat && echo .)
	printf %s "${snowball_input%.}" | git lfs pre-push "$@" || exit
	[ "$snowball_input" = . ] || exec <<-EOF
		${snowball_input%?.}
	EOF
fi
