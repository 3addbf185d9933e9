#!/usr/bin/env bats
# buildid-list and buildid-cache.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers
load recordings

LEAF="$(printf '11%.0s' {1..20}) /crafted/leaf"
CALLER="$(printf '22%.0s' {1..20}) /crafted/caller"
IDLE="$(printf '33%.0s' {1..20}) /crafted/idle"

cached() {
	local id
	id=$(build_id "$1")
	echo "$HOME/.debug/.build-id/${id:0:2}/${id:2}"
}

@test "buildid-list gives an ELF file's id" {
	build_workload app
	assert_equal "$(perf buildid-list -i app)" "$(build_id app) app"
	build_workload short -Wl,--build-id=md5
	assert_equal "$(perf buildid-list short | squeeze)" "$(build_id short) short"
	build_workload bare -Wl,--build-id=none
	run perf buildid-list -i bare
	assert_status 1
	assert_output_contains 'bare has no build id'
}

@test "-k gives the running kernel's id" {
	require_peer 7.2
	assert_equal "$(perf buildid-list -k)" "$(peer 7.2 buildid-list -k)"
}

@test "the table of a recording is listed as upstream lists it" {
	require_samples
	require_peer 7.2
	local name
	for name in callgraph-3.8 group-read-lost armv7-3.4 sleep; do
		perf buildid-list -f -i "$PERF_SAMPLES/$name.data" 2>/dev/null | sort >ours
		peer 7.2 buildid-list -f -i "$PERF_SAMPLES/$name.data" | grep '^[0-9a-f]' | sort >theirs
		assert_same_file ours theirs
	done
}

@test "ids in records count, and --with-hits follows call chains" {
	local form
	for form in file big pipe; do
		craft perf.data ids-in-records $form
		assert_equal "$(perf buildid-list)" "$LEAF"$'\n'"$CALLER"$'\n'"$IDLE"
		assert_equal "$(perf buildid-list --with-hits -i - <perf.data)" "$LEAF"$'\n'"$CALLER"
	done
}

@test "our recording lists its binaries, but no checksum" {
	build_workload app
	build_workload bare -Wl,--build-id=none
	perf record -q -o perf.data -- sh -c './app; ./bare'
	run perf buildid-list --with-hits
	assert_output_contains "$(build_id app) $PWD/app"
	refute_output_contains bare
	run perf buildid-list -v
	assert_output_contains "$PWD/bare has no build id"
}

lists_app() {
	perf buildid-list --with-hits 2>/dev/null | grep -qxF "$(build_id app) $PWD/app"
}

@test "a killed recording lists the ids in its records" {
	cp "$(program two-loops.c)" app
	background perf record -q -o perf.data -- ./app 60000
	wait_until lists_app
	kill -KILL -- "-$PID"
	lists_app
}

@test "the cache adds, lists and removes, in upstream's layout" {
	build_workload app
	build_workload other -O2
	perf buildid-cache -a app,other
	assert_same_file "$(cached app)/elf" app
	assert_equal "$(readlink "$(cached app)")" "../..$PWD/app/$(build_id app)"
	assert_equal "$(perf buildid-cache -l)" "$(build_id app) $PWD/app"$'\n'"$(build_id other) $PWD/other"
	if peer_path 7.2 >/dev/null; then
		assert_equal "$(peer 7.2 buildid-cache -l | sort)" "$(perf buildid-cache -l | sort)"
	fi
	assert_equal "$(perf buildid-cache -r app -l)" "$(build_id other) $PWD/other"
	perf buildid-cache -r other
	assert_equal "$(find "$HOME/.debug" -mindepth 1 ! -name .build-id)" ''
}

@test "--purge removes every version, even of a deleted file" {
	build_workload kept -O0
	build_workload app
	perf buildid-cache -a app -a kept
	build_workload app -O2
	perf buildid-cache -a app
	assert_equal "$(perf buildid-cache -l | grep -c /app)" 2
	rm app
	run perf buildid-cache -r app
	assert_status 1
	assert_output_contains '--purge'
	assert_equal "$(perf buildid-cache -p app -l)" "$(build_id kept) $PWD/kept"
}

@test "--purge-all removes upstream's entries too, and nothing else" {
	require_peer 7.2
	build_workload app
	peer 7.2 buildid-cache -a app
	mkdir -p outside/name/00ff
	touch outside/name/00ff/elf "$HOME/.debug/notes"
	ln -s "$PWD/outside" "$HOME/.debug/link"
	assert_equal "$(perf buildid-cache -l)" "$(build_id app) $PWD/app"
	perf buildid-cache -P
	assert_equal "$(find "$HOME/.debug" ! -type d -printf '%f\n' | sort | xargs)" 'link notes'
	[ -e outside/name/00ff/elf ]
}

@test "--update replaces a copy, and a debug file is filed as one" {
	build_workload app
	strip -o stripped app
	objcopy --only-keep-debug app app.debug
	perf buildid-cache -a stripped,app,app.debug
	assert_same_file "$(cached app)/elf" app
	assert_same_file "$(cached app)/debug" app.debug
	perf buildid-cache -a stripped
	assert_same_file "$(cached app)/elf" app
	perf buildid-cache -u stripped
	assert_same_file "$(cached app)/elf" stripped
}

@test "a cache in the old layout is read and extended" {
	build_workload app
	objcopy --only-keep-debug app app.debug
	mkdir -p "$HOME/.debug$PWD/app" "$(dirname "$(cached app)")"
	cp app "$HOME/.debug$PWD/app/$(build_id app)"
	ln -s "../..$PWD/app/$(build_id app)" "$(cached app)"
	assert_equal "$(perf buildid-cache -l)" "$(build_id app) $PWD/app"
	perf buildid-cache -u app
	assert_same_file "$(cached app)/elf" app
}

@test "--missing lists what the cache lacks" {
	craft perf.data ids-in-records
	build_workload leaf "-Wl,--build-id=0x${LEAF% *}"
	assert_equal "$(perf buildid-cache -a leaf -M perf.data)" "$CALLER"$'\n'"$IDLE"
}

@test "a bad file is named, and the others are still added" {
	build_workload app
	echo text >notes
	run perf buildid-cache -a absent,notes,app
	assert_status 1
	assert_output_contains 'cannot read absent'
	assert_output_contains 'notes is not an ELF file'
	assert_same_file "$(cached app)/elf" app
	run perf buildid-cache
	assert_status 129
	run perf --buildid-dir /dev/null buildid-cache -l
	assert_status 1
}

@test "several processes fill the cache at once" {
	local copy pid pids=() files
	build_workload app
	for copy in {1..4}; do
		mkdir "$copy"
		cp app "$copy"
		files=$(printf '%s,' "$(command -v bash)" "$(command -v ls)" "$(command -v cp)")$copy/app
		perf buildid-cache -a "$files" &
		pids+=($!)
		perf record -q -o "$copy/perf.data" "$copy/app" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
	assert_same_file "$(cached app)/elf" app
	assert_same_file "$(cached "$(command -v bash)")/elf" "$(command -v bash)"
	assert_equal "$(perf buildid-cache -l | grep -c "$(build_id app)")" 1
	assert_equal "$(find "$HOME/.debug" -xtype l -o -name 'elf.*' -o -name 'kallsyms.*')" ''
	rm ./*/app
	for copy in {1..4}; do
		perf script -i "$copy/perf.data" | grep -c ' inner+'
	done
}

record_app() {
	perf record -q -e cpu-clock:u -g ./app
}

# Names, lines and inlined functions of the samples in app.
places() {
	perf script -F ip,sym,srcline --inline --dsos app
}

@test "a binary that is stripped afterwards keeps its names, lines and inlined functions" {
	cp "$(program named.c -DNAME=alpha -O2 '-D__attribute__(x)=')" full
	local how
	cp full app
	perf record -q -e cpu-clock:u -g ./app 50
	places >expected
	assert_file_matches expected ' alpha$'
	assert_file_matches expected 'named.c:[1-9][0-9]* \(inlined\)$'
	for how in 'strip' 'strip -g' 'strip -x' 'truncate -s -100'; do
		cp full app
		$how app
		places >actual
		assert_same_file actual expected
	done
}

@test "upstream's hard link becomes a copy, which strip cannot change" {
	require_peer 6.12
	build_workload app
	cp app full
	peer 6.12 buildid-cache -a app
	[ "$(cached app)/elf" -ef app ] || skip "upstream made no hard link"
	record_app
	strip app
	assert_same_file "$(cached app)/elf" full
	places | grep -q ' inner$'
}

@test "a fuller copy takes the place of a stripped one, and never the other way" {
	build_workload full
	strip -g -o symbols full
	strip -o bare full
	local each
	for each in bare:bare symbols:symbols bare:symbols full:full symbols:full; do
		cp "${each%:*}" app
		record_app
		assert_same_file "$(cached app)/elf" "${each#*:}"
	done
}

@test "a debug file that upstream filed as the binary is used, and kept" {
	require_peer 6.12
	build_workload app
	objcopy --only-keep-debug app symbols
	strip app
	peer 6.12 buildid-cache -a symbols
	perf record -q -N -e cpu-clock:u -g ./app
	places | grep -q ' inner$'
	record_app
	assert_same_file "$(cached app)/elf" app
	assert_same_file "$(cached app)/debug" symbols
}

@test "a truncated elf, debug or vdso entry is not used, and is replaced" {
	build_workload app
	objcopy --only-keep-debug app app.debug
	strip app
	perf buildid-cache -a app
	record_app
	perf script -G -F ip,sym,srcline --dsos 'app,[vdso]' >expected
	assert_file_matches expected 'short-stack.c:[1-9]'
	local entry size
	for entry in "$(cached app)"/{elf,debug} "$HOME"/.debug/\[vdso\]/*/vdso; do
		cp "$entry" whole

		# A vDSO is padded after its section headers.
		for size in 0 1000 $(($(readelf -h whole 2>/dev/null | awk '/Start of section headers/ { print $5 }') + 100)); do
			truncate -s "$size" "$entry"
			perf script -G -F ip,sym,srcline --dsos 'app,[vdso]' >actual
			assert_same_file actual expected
			perf record -q -e cpu-clock:u -o other.data ./app
			assert_same_file "$entry" whole
		done
	done
	truncate -s -1 "$(cached app)/elf"
	assert_equal "$(perf buildid-cache -M perf.data)" "$(build_id app) $PWD/app"
	perf buildid-cache -a app
	assert_same_file "$(cached app)/elf" app
}

@test "truncated kallsyms are not used, and are replaced by a reader or a recorder" {
	require_root
	build_workload app
	perf record -q -e cpu-clock ./app
	local entry cut
	entry="$HOME/.debug/[kernel.kallsyms]/$(perf buildid-list -k)/kallsyms"
	[ -e "$entry" ] || skip "the kernel's addresses are hidden"
	perf script -F ip,sym >expected
	grep -v '\]$' "$entry" >whole
	for cut in '-c 0' '-c 100001' '-n 5000'; do
		# shellcheck disable=SC2086
		head $cut whole >"$entry"
		perf script -F ip,sym >actual
		assert_same_file actual expected
		grep -v '\]$' "$entry" | cmp - whole
	done
	sed '/ _etext$/q' whole >"$entry"
	perf record -q -e cpu-clock true
	grep -v '\]$' "$entry" | cmp - whole

	# A whole one stays.
	ln "$entry" kept
	perf record -q -e cpu-clock true
	[ "$entry" -ef kept ]
}

@test "buildid-list -m prints the kernel's line as upstream does" {
	require_root
	require_peer 7.2
	assert_equal "$(perf buildid-list -m | head -n 1)" "$(peer 7.2 buildid-list -m | head -n 1)"
}

@test "buildid-cache adds a recording's binaries, and downloads a missing one if it may" {
	cp "$(program two-loops.c)" app
	id=$(perf buildid-list app | cut -d ' ' -f 1)
	perf record -q -N -e cpu-clock:u ./app
	mkdir -p "served/buildid/$id"
	mv app "served/buildid/$id/executable"
	run perf buildid-cache --add perf.data
	assert_output_contains "$PWD/app was not found"
	refute_output_contains "$id"
	DEBUGINFOD_CACHE_PATH=$PWD/downloads perf buildid-cache --debuginfod="file://$PWD/served" --add perf.data
	run perf buildid-cache --list
	assert_output_contains "$id $PWD/app"
}
