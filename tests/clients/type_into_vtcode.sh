#!/bin/sh
# Usage: type_into_vtcode.sh [PROMPT LAST_WORDS]...
# VTCode runs hooks only in its terminal interface. This types each prompt there, and takes the
# first option of every dialog until the model's last words are on the screen.
terminal() { tmux -S "$TMPDIR/tmux" "$@"; }
shows() { terminal capture-pane -p | grep -q "$1"; }
press() { terminal send-keys "$1" && sleep 1; }
await() {
	for _ in $(seq 90); do
		if shows 'Skip lifecycle hooks'; then
			press Up && press Enter
		elif shows 'Enter to select\|enter to submit'; then
			press Enter
		elif shows "$1"; then
			break
		fi
		sleep 1
	done
	sleep 2
	terminal capture-pane -p
}

terminal new-session -d -x 200 -y 60 vtcode
await 'MCP tools ready'
while [ $# -gt 0 ]; do
	press "$1" && press Enter
	await "$2"
	shift 2
done
# The first Enter only completes the command.
press /exit && press Enter && press Enter
for _ in $(seq 20); do
	terminal has-session 2>/dev/null || exit 0
	sleep 1
done
terminal kill-server
