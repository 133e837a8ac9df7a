#!/bin/bash
# The words in which the live tests are written. They source this file.
set -e

# start [VARIABLE=VALUE...]: records the puppet into t.weft by a bare preload, and sets $pid.
start() {
	mkfifo orders answers
	"${launcher:-env}" env WEFT_OUTPUT=t.weft WEFT_QUIET=1 LD_PRELOAD="$LIBWEFT" "$@" \
		"$PROGRAMS/live/puppet" <orders >answers &
	exec 3>orders 4<answers
	read -r pid <&4
}

# say ORDER: returns once the puppet has done it, and sets $answer.
say() {
	echo "$*" >&3
	read -r answer <&4
	export answer
}

finish() {
	exec 3>&-
	wait "$pid"
	await test -e t.weft # a forked child may leave last
	"$WEFT" verify t.weft >&2
}

# await COMMAND...: retries it for half a minute.
await() {
	local deadline=$((SECONDS + 30))
	while [ $SECONDS -lt $deadline ]; do
		"$@" && return
		sleep 0.02
	done
	echo "never came true: $*" >&2
	[ ! -e terminal ] || screen >&2
	return 1
}

has_lines() {
	[ "$(wc -l <"$1")" -ge "$2" ]
}

terminal() {
	tmux -u -f /dev/null -S terminal "$@" 3>&- 4<&-
}

# open_terminal COLUMNS LINES COMMAND: its exit status goes to the file `status`.
open_terminal() {
	trap 'terminal kill-server' EXIT
	terminal new-session -d -x "$1" -y "$2" \
		"trap : INT; $3; echo \$? > status; echo left top; exec sleep 120"
}

screen() {
	terminal capture-pane -p
}

# shows PATTERN: whether the screen, read as one line with | for its line ends, matches.
shows() {
	screen | tr '\n' '|' | grep -Eq -- "$1"
}
