
# Git's own completion calls this after `git snowball`, with these variables set.
# shellcheck disable=SC2154
_git_snowball() {
	local at=${__git_cmd_idx:-1}
	# shellcheck disable=SC2034
	local COMP_WORDS=(git-snowball "${words[@]:at+1}") COMP_CWORD=$((cword - at))
	_git__snowball git-snowball "$cur" "$prev"
	compopt +o nospace 2>/dev/null
}
