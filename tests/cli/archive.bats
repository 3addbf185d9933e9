#!/usr/bin/env bats
# Archives, tried as on another machine: the binaries are deleted, and HOME is new.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers
load recordings

new_home() {
	HOME=$(mktemp -d "$TEST_DIR/home.XXXXXX")
	mkdir "$HOME/.debug"
}

# Static, and user code only: libc's debug file and kallsyms each take a second to pack.
record_app() {
	build_workload app -static
	perf record -q -e cpu-clock:u -g -o perf.data ./app
}

assert_named() {
	"$@" script -i perf.data -G -F ip,sym >names 2>/dev/null
	assert_file_matches names ' inner$'
}

refute_named() {
	perf script -i perf.data -G -F ip,sym >names 2>/dev/null
	refute_file_matches names ' inner$'
}

# tar_of ARCHIVE NAME=FILE...: members with any names; NAME=@TARGET is a symbolic link.
tar_of() {
	command -p python3 -S - "$@" <<-'END'
		import sys, tarfile
		with tarfile.open(sys.argv[1], "w:bz2") as tar:
		    for name, source in (member.split("=") for member in sys.argv[2:]):
		        info = tarfile.TarInfo(name)
		        if source.startswith("@"):
		            info.type, info.linkname = tarfile.SYMTYPE, source[1:]
		            tar.addfile(info)
		        else:
		            info.size = len(open(source, "rb").read())
		            tar.addfile(info, open(source, "rb"))
	END
}

@test "tar unpacks an archive for us and for upstream" {
	require_peer 6.1
	require_peer 6.12
	require_peer 7.2
	build_workload app
	perf record -q -g -o perf.data ./app
	perf archive </dev/null
	assert_equal "$(stat -c %a perf.data.tar.bz2)" 600
	rm app
	new_home
	refute_named
	tar xf perf.data.tar.bz2 -C "$HOME/.debug"
	assert_named perf
	assert_named peer 6.1
	assert_named peer 6.12
	assert_named peer 7.2
	run perf buildid-cache -l
	assert_output_matches ' \[vdso\]$'
	if [ "$(id -u)" = 0 ]; then
		assert_file_matches "$HOME/.debug/[kernel.kallsyms]/$(perf buildid-list -k)/kallsyms" ' _stext$'
	fi
}

@test "--unpack replaces a stripped or truncated entry" {
	record_app
	perf archive </dev/null
	mv app full
	local entry damage
	entry=$HOME/.debug$PWD/app/$(build_id full)/elf
	for damage in strip 'truncate -s 100000'; do
		$damage "$entry"
		refute_named
		perf archive --unpack perf.data.tar.bz2
		assert_same_file "$entry" full
	done
}

@test "a list on stdin picks the files, unless a recording is named" {
	record_app
	perf buildid-list --with-hits | grep /app | perf archive
	assert_equal "$(tar tf perf.data.tar.bz2 | grep -v '^.build-id/')" "${PWD#/}/app/$(build_id app)/elf"

	perf buildid-list --with-hits | grep /app >list
	mv perf.data other.data
	new_home
	perf archive <list
	assert_equal "$(tar tf perf.data.tar.bz2 | wc -l)" 2

	run perf archive <<<'not a list'
	assert_status 1
	assert_output_contains 'line 1 of stdin'
	perf archive other.data <<<'not a list'
	tar tf other.data.tar.bz2 | grep -c '/vdso$'
}

@test "a file that is not cached comes from disk, or is named in an error" {
	record_app
	local id
	id=$(build_id app)
	new_home
	true | perf archive
	tar xOf perf.data.tar.bz2 "${PWD#/}/app/$id/elf" >packed
	assert_same_file packed app

	build_workload app -O2
	run perf archive perf.data
	assert_status 1
	assert_output_contains "$id $PWD/app"
	run tar tf perf.data.tar.bz2
	assert_output_matches '/vdso$'
	refute_output_contains /app/
}

@test "a deleted file comes from the cache, and --all brings the recording" {
	record_app
	rm app
	perf archive --all perf.data
	mkdir elsewhere && cd elsewhere
	new_home
	perf archive --unpack ../perf.data.tar.bz2
	assert_equal "$(ls -A)" perf.data
	assert_same_file perf.data ../perf.data
	assert_named perf
	perf archive --unpack ../perf.data.tar.bz2

	echo precious >perf.data
	run perf archive --unpack ../perf.data.tar.bz2
	assert_status 1
	assert_output_contains 'another file here has that name'
	assert_equal "$(cat perf.data)" precious
}

@test "debug files travel, with and without a build id" {
	local style
	for style in sha1 none; do
		build_workload app -static -Wl,--build-id=$style
		objcopy --only-keep-debug app app.debug
		objcopy --strip-all --add-gnu-debuglink app.debug app
		perf record -q -e cpu-clock:u -o perf.data ./app
		perf buildid-list --with-hits | perf archive
		rm app app.debug
		new_home
		refute_named
		perf archive --unpack
		assert_named perf
	done
}

@test "the file that dwz shares between binaries travels" {
	require_command dwz
	build_workload app
	build_workload twin -O2
	dwz -m "$PWD/common.debug" app twin
	perf record -q -e cpu-clock:u -o perf.data ./app
	perf archive perf.data
	new_home
	perf archive --unpack
	local id
	id=$(build_id common.debug)
	assert_same_file "$HOME/.debug/.build-id/${id:0:2}/${id:2}/debug" common.debug
}

@test "a file that upstream recorded no id for travels, in a directory recording" {
	require_peer 7.2
	build_workload app -static -Wl,--build-id=none
	upstream_record perf.data --threads -e cpu-clock:u -- ./app
	perf archive --all perf.data/
	rm -r app perf.data
	new_home
	perf archive --unpack
	assert_named perf
}

@test "the perf map or jitdump of upstream's recording travels" {
	require_peer 7.2
	local format pid
	for format in map dump; do
		peer 7.2 record -q --no-bpf-event -k 1 -e cpu-clock:u -o perf.data -- "$(program tiny-jit.c)" $format hot >ids
		read -r pid _ <ids
		perf archive perf.data
		rm -f "/tmp/perf-$pid.map" "jit-$pid.dump"
		new_home
		run perf script -F ip,sym
		refute_output_matches ' hot$'
		tar xf perf.data.tar.bz2 -C "$HOME/.debug"
		run perf script -F ip,sym
		assert_output_matches ' hot$'
	done
}

@test "--unpack reads upstream's layout, and its --all" {
	require_peer 7.2
	build_workload app
	upstream_record perf.data -e cpu-clock:u -- ./app
	tar cjf perf.symbols.tar.bz2 -C "$HOME/.debug" ".build-id/$(build_id app | cut -c 1-2)" "${PWD#/}"
	tar cjf all.tar.bz2 perf.data perf.symbols.tar.bz2
	rm app perf.data perf.symbols.tar.bz2
	new_home
	perf archive --unpack all.tar.bz2
	assert_named perf
}

@test "--unpack writes nothing but cache entries and a recording" {
	build_workload app
	build_workload other -O2
	craft recording plain
	echo text >text
	mkdir outside here
	local id
	id=$(build_id app)
	tar_of odd.tar.bz2 ../outside/a=recording "$PWD/outside/b=recording" "../../work/outside/$id/elf=app" \
		"link=@$PWD/outside" ".build-id/ab=@$PWD/outside" link/c=recording .profile=recording Makefile=text \
		"wrong/$id/elf=other" "right/$id/elf=app"
	cd here
	run perf archive --unpack ../odd.tar.bz2
	assert_status 1
	assert_equal "$(grep -c skipped <<<"$output")" 8
	assert_equal "$(find . ../outside -mindepth 1)" ''
	assert_equal "$(find "$HOME" -type f)" "$HOME/.debug/right/$id/elf"
	assert_equal "$(find "$HOME" -type l -printf %l)" "../../right/$id"
}

@test "a damaged or absent archive is an error" {
	record_app
	perf archive perf.data
	head -c 3000 perf.data.tar.bz2 >cut.tar.bz2
	new_home
	local file
	for file in cut.tar.bz2 perf.data absent; do
		run perf archive --unpack $file
		assert_status 1
		assert_output_contains "$file"
	done
	assert_equal "$(find "$HOME" -type f)" ''
}

@test "-o does not replace a recording" {
	craft perf.data plain
	cp perf.data before
	run perf archive -o perf.data perf.data
	assert_status 1
	assert_output_contains 'would be lost'
	assert_same_file perf.data before
}

@test "a full disk leaves the earlier archive" {
	require_mount_namespace
	record_app
	mkdir small
	run unshare -m sh -c 'mount -t tmpfs -o size=8k none small && echo earlier >small/a &&
		! perf archive -o small/a perf.data && cat small/*'
	assert_success
	assert_output_contains 'No space left on device'
	assert_equal "${lines[-1]}" earlier
}

@test "only archive needs libarchive, and it says so" {
	require_mount_namespace
	craft perf.data plain
	local library
	library=$(PATH=$PATH:/sbin ldconfig -p | awk '$1 == "libarchive.so.13" { print $NF; exit }')
	run unshare -m sh -c "mount --bind /dev/null $library && perf evlist -i perf.data && perf archive --all perf.data"
	assert_status 1
	assert_output_contains crafted-event
	assert_output_contains 'install libarchive13'
}
