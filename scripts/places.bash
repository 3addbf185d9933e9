# Where the developer scripts and tests find things. Source it.

SOURCE_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Exported, so that they outlive a change of HOME.
export PERF_DEV_CACHE=${PERF_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-dev}
export PERF_SAMPLES=${PERF_SAMPLES:-$SOURCE_ROOT/../shared/perf-data}

# peer_path 7.2|6.12|6.1: prints the path of that upstream perf, or fails. Any later version stands in for 7.2.
peer_path() {
	local candidate pattern="^perf version ${1/./\\.}([^0-9]|$)"
	[ "$1" != 7.2 ] || pattern='^perf version (7\.([2-9]|[1-9][0-9])|[89]\.|[1-9][0-9]\.)'
	for candidate in "$PERF_DEV_CACHE/peer-$1/usr/bin/perf" /usr/bin/perf; do
		if [[ $("$candidate" --version 2>/dev/null | grep -v fastperf) =~ $pattern ]]; then
			echo "$candidate"
			return
		fi
	done
	return 1
}

# guest_folder x86_64|arm64: where its kernel, of the Debian release GUEST_KERNEL, and its busybox are unpacked.
guest_folder() {
	echo "$PERF_DEV_CACHE/guest-$1${GUEST_KERNEL:+-$GUEST_KERNEL}"
}

# Where the npm packages of tests/consumers are installed. Each lock file has a folder of its own.
consumers_folder() {
	echo "$PERF_DEV_CACHE/consumers-$(cksum <"$SOURCE_ROOT/tests/consumers/package-lock.json" | cut -d ' ' -f 1)"
}

# with_own_mounts COMMAND...: in a private mount namespace if we may make one, since any perf may mount tracefs.
with_own_mounts() {
	if unshare -m true 2>/dev/null; then unshare -m "$@"; else "$@"; fi
}
