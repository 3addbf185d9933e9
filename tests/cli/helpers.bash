# What command tests share. A bats file starts with `load helpers`.
#
# Each test starts in an empty folder of its own with an empty HOME. $PERF is the binary under test, and `perf` on
# PATH is the same one. A file that defines setup() or teardown() calls common_setup or common_teardown from it.
# shellcheck disable=SC2154 # bats' run sets status, output and stderr

bats_require_minimum_version 1.5.0

# shellcheck source=scripts/places.bash
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/places.bash"

PROGRAMS=$SOURCE_ROOT/tests/programs
RUN_DIR=${PERF_TEST_RUN:-$BATS_RUN_TMPDIR}
SANITIZER_STATUS=97
: "${BATS_TEST_TIMEOUT:=180}"

# Toolchains that live in the real home must still find themselves.
export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup} PYENV_ROOT=${PYENV_ROOT:-$HOME/.pyenv}

setup() {
	common_setup
}

teardown() {
	common_teardown
}

# Also for setup_file(), which then works in $BATS_FILE_TMPDIR.
common_setup() {
	export TEST_DIR=${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}
	chmod a+rx "$BATS_RUN_TMPDIR"
	mkdir -p "$RUN_DIR/bin" "$TEST_DIR"/{home,work}
	mkdir -m 1777 "$TEST_DIR/sanitizer"

	# A copy, which an unprivileged user can reach and a rebuild does not disturb.
	once "$RUN_DIR/bin/perf" cp "${PERF:-$SOURCE_ROOT/perf}" "$RUN_DIR/bin/perf"
	export PERF=$RUN_DIR/bin/perf PATH=$RUN_DIR/bin:$SOURCE_ROOT/tests/cli/bin:$PATH HOME=$TEST_DIR/home LC_ALL=C.UTF-8
	unset PERF_CONFIG PERF_PAGER PERF_BUILDID_DIR PAGER DEBUGINFOD_URLS XDG_CACHE_HOME XDG_CONFIG_HOME NO_COLOR TMUX
	# They name the descriptors of a job server that make has closed, on which an old rustc crashes.
	unset MAKEFLAGS MFLAGS

	local options=exitcode=$SANITIZER_STATUS:log_path=$TEST_DIR/sanitizer/report
	export ASAN_OPTIONS=$options TSAN_OPTIONS=$options UBSAN_OPTIONS=$options:print_stacktrace=1
	cd "$TEST_DIR/work" || return

	# bats' own timeout ends only the test's children, and then waits for ever for a grandchild's output.
	[ -z "${BATS_TEST_TMPDIR:-}" ] || setsid -f end_leftovers $((BATS_TEST_TIMEOUT - 5)) </dev/null >"$TEST_DIR/hung" 2>/dev/null 3>&- 4>&-
}

# Ends what the test started, and fails it if something hung or a sanitizer wrote a report.
common_teardown() {
	local pid
	for pid in "${BACKGROUND_PIDS[@]}"; do
		kill -KILL -- "-$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
	if [ -S "$TEST_DIR/tmux" ]; then
		# By session, since LeakSanitizer can spin for ever in a process that exits on a hang-up.
		for pid in $(terminal list-panes -a -F '#{pane_pid}' 2>/dev/null); do
			pkill -KILL -s "$pid" || true
		done
		terminal kill-server 2>/dev/null || true
	fi
	"$SOURCE_ROOT/tests/cli/bin/end_leftovers"
	[ ! -s "$TEST_DIR/hung" ] || fail "$(cat "$TEST_DIR/hung")" || return
	if compgen -G "$TEST_DIR/sanitizer/*" >/dev/null; then
		fail "a sanitizer found an error" "$(cat "$TEST_DIR"/sanitizer/*)"
	fi
}

# once PATH COMMAND...: runs the command that makes PATH, unless it has succeeded in this run already.
once() {
	[ ! -e "$1.done" ] || return 0
	(
		flock 9
		[ -e "$1.done" ] || { "${@:2}" && touch "$1.done"; }
	) 9>"$1.lock"
}

# --- Requirements: each skips the test with its reason. Call them directly, not in $(...) or under `run`.

require_root() {
	[ "$(id -u)" = 0 ] || skip "needs root"
}

require_command() {
	local name
	for name in "$@"; do
		command -v "$name" >/dev/null || skip "needs $name"
	done
}

require_arch() {
	[ "$(uname -m)" = "$1" ] || skip "needs a machine of type $1"
}

require_mount_namespace() {
	unshare -m true 2>/dev/null || skip "needs the right to make a mount namespace"
}

require_tracefs() {
	with_tracefs test -d /sys/kernel/tracing/events 2>/dev/null || skip "needs the right to mount tracefs"
}

require_tracepoint() {
	require_tracefs
	with_tracefs test -d "/sys/kernel/tracing/events/${1/://}" || skip "the kernel has no tracepoint $1"
}

# lock_tracepoints -s|-x: until the test ends. Tests that add probes share it; one that lists all tracepoints may not.
lock_tracepoints() {
	local lock
	exec {lock}>"$RUN_DIR/tracepoints.lock"
	flock "$1" "$lock"
}

require_uprobes() {
	require_tracefs
	with_tracefs test -w /sys/kernel/tracing/uprobe_events || skip "needs a kernel with uprobes"
	[ -n "${USES_PROBES:-}" ] || lock_tracepoints -s
	USES_PROBES=1
}

# require_peer 7.2|6.12|6.1
require_peer() {
	peer_path "$1" >/dev/null || skip "needs upstream perf $1"
}

# The recordings of other machines are then in $PERF_SAMPLES.
require_samples() {
	[ -f "$PERF_SAMPLES/INDEX.tsv" ] || skip "needs the sample recordings; set PERF_SAMPLES to their folder"
}

# require_guest_file GUEST NAME: a file that a guest test handed back. Sets $GUEST_OUT, its folder, and $GUEST_ROOT.
require_guest_file() {
	export GUEST_OUT=$SOURCE_ROOT/build/guest/$1/out GUEST_ROOT=$SOURCE_ROOT/build/guest/$1/root
	[ -e "$GUEST_OUT/$2" ] || skip "needs $2 from the $1 guest"
}

require_unprivileged_profiling() {
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] || skip "needs perf_event_paranoid of 2 or less"
}

require_no_sanitizer() {
	[ "${VARIANT:-release}" = release ] || skip "does not work under a sanitizer: $1"
}

# --- Running things. peer, as_user, let_run and with_tracefs are programs in bin/, so they nest and run in the background.

# background PROGRAM ARGUMENT...: starts it with working SIGINT and sets $PID. Its process group ends with the test.
background() {
	setsid env --default-signal=INT,QUIT "$@" 3>&- &
	PID=$!
	BACKGROUND_PIDS+=("$PID")
}

# wait_until COMMAND...: polls for up to 30 seconds.
wait_until() {
	local deadline=$((SECONDS + 30))
	until "$@"; do
		[ $SECONDS -lt $deadline ] || fail "gave up waiting for: $*" || return
		sleep 0.05
	done
}

# terminal TMUX-COMMAND...: tmux, with a server of the test's own.
terminal() {
	tmux -u -f /dev/null -S "$TEST_DIR/tmux" "$@" 3>&-
}

# program SOURCE [FLAG...]: builds tests/programs/SOURCE (.c, .cc, .S or .rs) once a run and prints the binary's
# path, whose last part is SOURCE without its ending. Flags follow the defaults; COMPILER picks another compiler.
# The binary is shared between tests: copy it before changing it.
program() {
	local source=$PROGRAMS/$1 name=${1##*/} command folder
	case $1 in
	*.rs) command=("${COMPILER:-rustc}" -g) ;;
	*.cc) command=("${COMPILER:-g++}" -O1 -g -fno-omit-frame-pointer -pthread) ;;
	*) command=("${COMPILER:-gcc}" -O1 -g -fno-omit-frame-pointer -pthread) ;;
	esac
	command+=("$source" "${@:2}")
	folder=$RUN_DIR/programs/$(cksum <<<"${command[*]}" | cut -d ' ' -f 1)
	mkdir -p "$folder"
	(cd "$folder" && once "${name%.*}" "${command[@]}" -o "$folder/${name%.*}" >&2) && echo "$folder/${name%.*}"
}

# page_names FILE: the JSON in a page of perf flame, which has all its names and texts.
page_names() {
	sed -n '/^<script type="application\/gzip"/ { n; p }' "$1" | base64 -d | gzip -d
}

# --- Assertions. Those without an argument to check look at the last `run`. Patterns are extended regular
# expressions, matched against each line.

# fail MESSAGE [DETAIL...]
fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# bats shows the command's output after the message.
fail_run() {
	fail "$1" "command: ${BATS_RUN_COMMAND:-}"
}

assert_status() {
	[ "$status" = "$1" ] || fail_run "expected exit status $1, got $status"
}

assert_success() {
	assert_status 0
}

# An orderly failure: not a crash, a missing program or a sanitizer's report.
assert_failure() {
	((status > 0 && status != SANITIZER_STATUS && (status < 126 || status == 129 || status == 255))) ||
		fail_run "expected an error exit, got status $status"
}

assert_output() {
	assert_equal "$output" "$1"
}

assert_output_contains() {
	[[ $output == *"$1"* ]] || fail_run "the output lacks: $1"
}

refute_output_contains() {
	[[ $output != *"$1"* ]] || fail_run "the output should not hold: $1"
}

assert_output_matches() {
	grep -aEq -- "$1" <<<"$output" || fail_run "no line of the output matches: $1"
}

refute_output_matches() {
	! grep -aE -m 5 -- "$1" <<<"$output" >&2 || fail_run "the lines above should not match: $1"
}

# After `run --separate-stderr`.
assert_stderr_contains() {
	[[ $stderr == *"$1"* ]] || fail_run "stderr lacks: $1"
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[ "$1" = "$2" ] || fail "values differ (- expected, + actual):" \
		"$(diff -u <(printf '%s\n' "$2") <(printf '%s\n' "$1") | sed -n 3,60p)"
}

# assert_between NUMBER LOW HIGH: inclusive; fractions are allowed.
assert_between() {
	[[ $1 =~ ^-?[0-9]+(\.[0-9]+)?$ ]] || fail "expected a number from $2 to $3, got '$1'" || return
	awk -v n="$1" -v low="$2" -v high="$3" 'BEGIN { exit !(n >= low && n <= high) }' ||
		fail "expected a number from $2 to $3, got $1"
}

# assert_same_file ACTUAL EXPECTED: two empty files prove nothing, so they fail too.
assert_same_file() {
	[ -s "$2" ] || fail "$2 is empty or absent" || return
	cmp -s "$1" "$2" || fail "files differ:" "$(diff -au "$2" "$1" | sed -n 1,60p)"
}

# assert_file_matches FILE PATTERN
assert_file_matches() {
	grep -aEq -- "$2" "$1" || fail "no line of $1 matches: $2" "$(sed -n 1,40p "$1")"
}

refute_file_matches() {
	[ -f "$1" ] || fail "$1 is absent" || return
	! grep -aE -m 5 -- "$2" "$1" >&2 || fail "the lines above, of $1, should not match: $2"
}
