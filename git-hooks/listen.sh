# These lines are here for one push, and remove themselves once no git command is using them.
echo 2>/dev/null >"${0%/*}/../snowball/listening/$PPID.caller" || :
