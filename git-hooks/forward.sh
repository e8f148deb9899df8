# Hands over to the hook that git would run without git-snowball.
folder=${0%/*}/../hooks
while IFS= read -r path; do
	case $path in '' | */snowball-hooks) ;; *) folder=$path ;; esac
done <<EOF
$(git config --type=path --get-all core.hooksPath)
EOF
[ ! -x "$folder/@HOOK@" ] || exec "$folder/@HOOK@" "$@"
