#!/usr/bin/env bats
# Finding symbols and debug files, and naming PLT stubs.

load helpers
load names

CHAIN='^inner \(inlined\);middle \(inlined\);outer(_body)?$'

# split_program [FLAG...]: ./app without symbols, ./saved with them, and perf.data with each instruction of app.
split_program() {
	objcopy --only-keep-debug "$(program inlined.c "$@")" saved
	strip -o app "$(program inlined.c "$@")"
	instructions app -j .text | sample_at app >perf.data
	ID=$(readelf -n app | awk '/Build ID/ { print $3 }')
}

# check_stubs BINARY NAME...: the target of the call in call_NAME() is NAME@plt.
check_stubs() {
	local name
	for name in "${@:2}"; do
		"${OBJDUMP:-objdump}" -d --no-show-raw-insn --disassemble="call_$name" "$1" |
			awk '$2 ~ /^(call|bl)$/ && !/get_pc_thunk/ { print $3 }'
	done | sample_at "$1" >perf.data
	assert_equal "$(stacks)" "$(printf '%s@plt\n' "${@:2}")"
}

# check_layouts FLAGS...: each argument is the flags of one build.
check_layouts() {
	local flags
	for flags in "$@"; do
		echo "$flags"
		# shellcheck disable=SC2086 # a list of flags
		case $flags in
		*-static*) check_stubs "$(program stubs.c $flags)" chosen ;;
		*) check_stubs "$(program stubs.c $flags)" getpid getppid rand chosen ;;
		esac
	done
}

@test "x86-64 stubs of GNU ld, gold, lld and mold" {
	require_arch x86_64
	require_command ld.gold ld.lld mold
	check_layouts -fuse-ld={bfd,gold,lld,mold}\ {-fPIC,'-fPIC -Wl,-z,now','-fno-pie -no-pie'} \
		-fuse-ld={bfd,lld}\ -static \
		'-fcf-protection -Wl,-z,ibtplt' '-fuse-ld=lld -Wl,-z,force-ibt' '-fuse-ld=lld -Wl,-z,retpolineplt'
}

@test "i386 stubs" {
	require_arch x86_64
	require_command ld.gold ld.lld mold
	program stubs.c -m32 || skip "needs a 32-bit C library"
	check_layouts '-m32 -fuse-ld='{bfd,gold,lld,mold}\ {-fPIC,'-fPIC -Wl,-z,now','-fno-pie -no-pie'} \
		'-m32 -static' '-m32 -fcf-protection -Wl,-z,ibtplt'
}

@test "arm64 stubs" {
	require_command aarch64-linux-gnu-gcc ld.lld mold
	ln -s "$(command -v ld.lld)" "$(command -v ld.mold)" .
	COMPILER=aarch64-linux-gnu-gcc OBJDUMP=aarch64-linux-gnu-objdump check_layouts -fPIC -Wl,-z,now -static \
		'-no-pie -Wl,-z,force-bti,-z,pac-plt' "-B$PWD -fuse-ld="{lld,mold}
}

@test "with IBT, the lazy half of a stub is named too" {
	require_arch x86_64
	local binary
	binary=$(program stubs.c -fcf-protection -Wl,-z,ibtplt)
	instructions "$binary" -j .plt | sample_at "$binary" >perf.data
	assert_equal "$(stacks | grep @plt | uniq | sort | xargs)" 'chosen@plt getpid@plt getppid@plt'
}

@test "a debug link is followed, with a build id or with only a checksum, and never to another build" {
	for id in sha1 none; do
		split_program -Wl,--build-id=$id
		mkdir -p .debug
		mv saved .debug/linked
		objcopy --add-gnu-debuglink=.debug/linked app
		instructions app -j .text | sample_at app >perf.data
		run stacks
		assert_output_matches "$CHAIN"
		objcopy --only-keep-debug "$(program inlined.c -O2 -Wl,--build-id=$id)" .debug/linked
		run stacks
		assert_success
		refute_output_contains outer
	done
}

@test "the debug file alone, found by build id under --symfs, names code in each linker's layout" {
	require_command ld.gold ld.lld mold
	for flags in -fuse-ld={bfd,gold,lld,mold}\ {-pie,-no-pie} -Wl,-z,max-page-size=0x200000; do
		echo "$flags"
		# shellcheck disable=SC2086 # a list of flags
		split_program $flags
		cp saved app.debug
		stacks >expected
		assert_file_matches expected "$CHAIN"
		install -D saved "root/usr/lib/debug/.build-id/${ID:0:2}/${ID:2}.debug"
		stacks --symfs root >actual
		assert_same_file actual expected
	done
}

@test "MiniDebugInfo" {
	require_command xz
	split_program
	objcopy --strip-debug saved
	xz saved
	objcopy --add-section .gnu_debugdata=saved.xz app
	start_of "$(program inlined.c)" outer | sample_at app >perf.data
	assert_equal "$(stacks)" outer
}

serves() {
	DEBUGINFOD_CACHE_PATH=$(mktemp -d -p "$PWD") DEBUGINFOD_URLS=$1 stacks >actual && grep -Eq "$CHAIN" actual
}

@test "debuginfod supplies debug files and executables, only when DEBUGINFOD_URLS is set" {
	require_command debuginfod ip
	unshare -n true || skip "needs the right to make a network namespace"
	split_program
	mkdir served
	mv saved app served

	# The server listens on every interface, so it gets a network that has only a loopback.
	background unshare -n sh -c 'ip link set lo up && exec debuginfod -d :memory: -p 8002 -F served 2>server.log'
	wait_until grep -qs 'started http server' server.log
	mkdir bin
	printf '#!/bin/sh\nexec nsenter -t %s -n %s "$@"\n' "$PID" "$PERF" >bin/perf
	chmod +x bin/perf
	PATH=$PWD/bin:$PATH
	wait_until serves http://127.0.0.1:8002

	DEBUGINFOD_CACHE_PATH=$PWD/cache DEBUGINFOD_URLS=http://127.0.0.1:8002 stacks >actual
	assert_same_file "cache/$ID/executable" served/app
	DEBUGINFOD_CACHE_PATH=$PWD/cache stacks >actual
	assert_equal "$(sort -u actual)" '[unknown]'
}
