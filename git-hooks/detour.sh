# Hands over to the hook that git would run if it had not been sent this way.
[ ! -x "${0%/*}/../../@FOLDER@/${0##*/}" ] || exec "${0%/*}/../../@FOLDER@/${0##*/}" "$@"
