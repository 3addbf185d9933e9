# What the tests on a real terminal share.

SCREEN=screen0

# on_terminal SHELL-COMMAND: starts it on a new screen.
on_terminal() {
	require_command tmux
	SCREEN=screen$((${SCREEN#screen} + 1))
	terminal new-session -d -s "$SCREEN" -x "${WIDTH:-100}" -y "${HEIGHT:-24}" "$1; echo \"ended with \$?\"; exec sleep 170"
}

# shellcheck disable=SC2120 # some calls go through `run`
screen() {
	terminal capture-pane -p -t "$SCREEN" "$@"
}

shows() {
	grep -aEq -- "$1" <<<"$(screen)"
}

press() {
	terminal send-keys -t "$SCREEN" "$@"
}

# see PATTERN: waits until a line of the screen matches.
see() {
	wait_until shows "$1" || fail "the screen:" "$(screen)"
}

hides() {
	! shows "$1"
}

see_no() {
	wait_until hides "$1" || fail "the screen:" "$(screen)"
}

# The text of the line that is drawn in reverse. Without colours the title is too, so it is left out.
selected() {
	screen -e -S 1 | sed -n 's/^.*\x1b\[\([0-9]*;\)*7m//p' | sed 's/\x1b\[[0-9;]*m//g' | head -n 1
}

is_selected() {
	grep -Eq -- "$1" <<<"$(selected)"
}

see_selected() {
	wait_until is_selected "$1" || fail "selected: $(selected)" "$(screen)"
}
