# Recordings whose counts are known exactly, whatever the machine's load.

# build_faults OUTPUT [FLAG...]: a private copy of fault-shares.c.
build_faults() {
	mkdir -p "$(dirname "$1")"
	rm -f "$1"
	cp "$(program fault-shares.c "${@:2}")" "$1"
}

# record_faults OUTPUT PROGRAM ALPHA BETA [GAMMA [MAIN]]: one sample for each page fault. EVENTS replaces the event.
record_faults() {
	perf record -q -e "${EVENTS:-page-faults:u}" -c 1 -o "$1" -- "${@:2}" </dev/null
}
