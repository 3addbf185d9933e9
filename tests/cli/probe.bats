#!/usr/bin/env bats
# perf probe. Probes are global to the kernel, so each test keeps to a group of its own and removes only that.

# shellcheck disable=SC2016 # $retval and its like are for perf

load helpers

setup() {
	common_setup
	GROUP=test_$(tr -d - </proc/sys/kernel/random/uuid | cut -c 1-12)
}

teardown() {
	local pid
	for pid in "${BACKGROUND_PIDS[@]}"; do
		kill -KILL -- "-$pid" 2>/dev/null || true
		wait "$pid" 2>/dev/null || true
	done
	[ -z "${USES_PROBES:-}" ] || wait_until remove_own_probes
	common_teardown
}

own_probes() {
	with_tracefs sed -n "/^.:\(probe_\)\?$GROUP\//p" /sys/kernel/tracing/uprobe_events
}

remove_own_probes() {
	local name
	for name in $(own_probes | sed 's/^.:\([^ ]*\) .*/\1/' | sort -u); do
		with_tracefs sh -c "echo '-:$name' >>/sys/kernel/tracing/uprobe_events" || return
	done
}

probe() {
	with_tracefs perf probe "$@"
}

# use SOURCE FLAG...: a private copy as $TARGET, whose probes land in the group probe_$GROUP. It is also $WORKLOAD.
use() {
	TARGET=$PWD/$GROUP.bin WORKLOAD=$PWD/$GROUP.bin
	rm -f "$TARGET"
	cp "$(program "$@")" "$TARGET"
}

# hits PROBE...: adds them, runs the workload and prints "EVENT FIELD=VALUE..." for each hit.
hits() {
	local definition options=()
	for definition in "$@"; do
		options+=(-a "$definition")
	done
	probe -q -x "$TARGET" "${options[@]}" || return
	with_tracefs perf record -q -o perf.data -e "probe_$GROUP:*" "$WORKLOAD" || return
	remove_own_probes
	perf script -i perf.data -F event,trace | sed -E "s/^ *probe_$GROUP:([^:]*): \([^)]*\)/\1/"
}

line_of() {
	grep -n "LINE $1 " "$PROGRAMS/probed.c" | cut -d : -f 1
}

# All that holds of probed.c however it was built.
check_c_values() {
	local first second
	first=$(line_of first) second=$(line_of second)
	run hits 'measure scale unit:string shape->name:string shape->label:string shape->corners[1].y shape->grid[1][2]' \
		'deep=measure shape->next->name:string shape->low shape->high shape->first_byte n=shape[0].area shape->grid[1]' \
		'statics=measure counter zeroed[599] greeting:string greeting[1]' \
		"measure:$((second - first + 2)) total" 'measure%return result=$retval:s64' \
		'seven a f g pair.x' 'by_value:2 pair.x pair.y' 'inlined amount' 'following calls' \
		'following%return $retval->area' "probed.c:$(line_of loop) i"
	assert_success
	assert_equal "$(sort <<<"$output")" "$(sort <<END
measure scale=-2 unit_string="cm" name="outer" label="box" y=-4 grid=-6
deep name="inner" low=5 high=99 first_byte=44 n=300 grid={4,5,-6}
statics counter=41 zeroed=12 greeting_string="hello" greeting=101
measure_L$((second - first + 2)) total=-600
measure__return result=-599
seven a=1 f=6 g=7 x=8
by_value_L2 x=6 y=7
inlined amount=10
inlined amount=20
inlined amount=30
following calls=9
following__return area=77
loops i=0
loops i=1
loops i=2
END
	)"
}

@test "gcc: values at -O0 and -O2, PIE and not" {
	require_uprobes
	use probed.c -O0 -pie -fPIE
	check_c_values
	use probed.c -O2 -fomit-frame-pointer -no-pie -fno-PIE
	check_c_values
}

@test "clang: values at -O0 and -O2, PIE and not" {
	require_uprobes
	require_command clang
	COMPILER=clang use probed.c -O0 -no-pie -fno-PIE
	check_c_values
	COMPILER=clang use probed.c -O2 -fomit-frame-pointer -pie -fPIE
	check_c_values
}

@test "a shared library, linked by lld, with DWARF 4" {
	require_uprobes
	require_command ld.lld
	use probed.c -O2 -gdwarf-4 -DLIBRARY -shared -fPIC -fuse-ld=lld
	echo 'void run_all(int); int main(void) { run_all(1); }' | gcc -x c - -x none "$TARGET" -o main
	WORKLOAD=$PWD/main
	check_c_values
}

@test "a stripped program with a separate, compressed debug file that dwz has shared" {
	require_uprobes
	require_command dwz
	use probed.c -O2
	cp "$TARGET" twin
	dwz -m shared.debug -M "$PWD/shared.debug" "$TARGET" twin
	objcopy --only-keep-debug --compress-debug-sections "$TARGET" own.debug
	objcopy --strip-all --add-gnu-debuglink=own.debug "$TARGET"
	check_c_values
	mkdir -p "root/usr/lib/debug$PWD"
	mv own.debug shared.debug "root/usr/lib/debug$PWD"
	run perf probe -x "$TARGET" -D measure
	assert_failure
	assert_output_contains "inlined and stripped ones need debug information"
	run perf probe --symfs root -x "$TARGET" -D 'measure scale'
	assert_output_matches ' scale=.*:s32$'
}

@test "split DWARF" {
	require_uprobes
	use probed.c -O2 -gsplit-dwarf
	check_c_values
}

@test "link-time optimisation and type units" {
	require_uprobes
	use probed.c -O2 -flto
	run hits 'measure scale shape->next->name:string' 'inlined amount' 'forgets:2 early'
	assert_output 'measure scale=-2 name="inner"
inlined amount=10
inlined amount=20
inlined amount=30
forgets_L2 early=55'
	use probed.c -O2 -gdwarf-4 -fdebug-types-section
	run hits 'measure shape->corners[1].y'
	assert_output 'measure y=-4'
}

@test "a function that gcc split in two is hit once for each call" {
	require_uprobes
	use probed-split.c -O2
	nm "$TARGET" | grep -q 'guarded\.part' || skip "this compiler did not split the function"
	run hits 'guarded n'
	assert_output $'guarded n=1\nguarded n=0\nguarded n=2'
}

@test "\$params and \$vars" {
	require_uprobes
	use probed.c -O0
	run hits 'calls_twice $params' "probed.c:$(line_of loop) \$vars"
	assert_output "calls_twice m=20 n=30
loops count=3 i=0
loops count=3 i=1
loops count=3 i=2"
}

@test "globs, offsets, the text of a line and raw arguments" {
	require_uprobes
	require_arch x86_64
	use probed.c -O0
	run hits 'calls_*' 'at=forgets+1 first=%di:s32 $comm' 'text=forgets;consume(2)* early'
	assert_output "calls_once
calls_twice
at first=55 arg2=\"${GROUP:0:15}\"
text early=55"
	run perf probe -x "$TARGET" -D forgets+2
	assert_failure
	assert_output_contains "forgets+2 is inside an instruction, and a probe there would break the program. Use +1 or +4."
	run perf probe -x "$TARGET" -D forgets+5000
	assert_failure
	assert_output_contains "is outside it"
	run perf probe -x "$TARGET" --max-probes 1 -D 'calls_*'
	assert_failure
	assert_output_contains "stands for 2 places"
}

@test "an SDT marker has its arguments, and its semaphore is raised" {
	require_uprobes
	for level in -O0 -O2; do
		use probed.c $level
		run hits "probe_$GROUP:tick=%sdt_shapes:tick"
		assert_output "tick arg1=0 arg2=-5 arg3=41
tick arg1=1 arg2=-5 arg3=41
tick arg1=2 arg2=-5 arg3=41"
	done
	assert_equal "$(perf probe -x "$TARGET" -F '%*')" %sdt_shapes:tick
	run perf probe -x "$TARGET" -D sdt_shapes:tick
	assert_output_matches '^p:sdt_shapes/tick .*:0x[0-9a-f]+\(0x[0-9a-f]+\) arg1='
}

@test "the markers of cached files are listed and probed without -x, as upstream does" {
	require_uprobes
	require_peer 7.2
	use probed.c -O2
	run perf probe -D sdt_shapes:tick
	assert_failure
	assert_output_contains 'perf buildid-cache --add'
	perf buildid-cache --add "$TARGET"
	run with_tracefs perf record -e sdt_shapes:tick true
	assert_output_contains 'perf probe sdt_shapes:tick'
	probe -q "$GROUP:tick=%sdt_shapes:tick"
	with_tracefs perf record -q -N -e "$GROUP:tick" "$TARGET"
	assert_equal "$(perf script -F trace | grep -o 'arg1=.' | xargs)" 'arg1=0 arg1=1 arg1=2'

	cp "$(program probed.c -O0)" other
	perf buildid-cache --add other
	HOME=$PWD peer 7.2 buildid-cache --add "$TARGET,other"
	for words in 'list --raw-dump sdt' 'probe --cache --list'; do
		# shellcheck disable=SC2086 # a word list
		assert_equal "$(perf $words | xargs -n 1 | sort)" "$(HOME=$PWD peer 7.2 $words | xargs -n 1 | sort)"
	done
	assert_equal "$(perf probe -D 'sdt_shapes:*' | cut -d ' ' -f 2 | sort)" \
		"$(HOME=$PWD peer 7.2 probe -D '%sdt_shapes:*' | cut -d ' ' -f 2 | sort)"
	for name in $(perf list --raw-dump sdt) "sdt_shapes:tick@other"; do
		assert_equal "$(perf probe -D "$name" | wc -l)" 1
	done

	# A file that was rebuilt since is not the cached one.
	cp "$(program probed.c -O1)" other
	run perf list sdt
	assert_output_matches '^  sdt_shapes:tick +\[SDT event\]'
	assert_equal "${#lines[@]}" 1
}

@test "--target-ns and /proc/PID/root name a container's file, not ours of the same name" {
	require_uprobes
	mkdir box
	cp "$(program two-loops.c)" box/app
	background unshare -m sh -c "mount -t tmpfs none box && cp $(program probed.c -O2) box/real &&
		ln -s $PWD/box/real box/app && touch ready && exec sleep 1000"
	wait_until test -e ready
	probe -q --target-ns "$PID" -x "$PWD/box/app" "$GROUP:measure=measure"
	with_tracefs perf stat -x, -o counts -e "$GROUP:measure" "/proc/$PID/root$PWD/box/real"
	assert_file_matches counts '^[1-9][0-9]*,,.*measure'
	assert_equal "$(perf probe -x "/proc/$PID/root$PWD/box/app" -F 'measure')" measure
	perf buildid-cache --target-ns "$PID" --add "$PWD/box/app"
	assert_equal "$(perf buildid-cache --list)" "$(perf buildid-list "$(program probed.c -O2)" | cut -d ' ' -f 1) $PWD/box/real"
	run perf probe --target-ns "$PID" -x /absent -F
	assert_failure
	assert_output_contains "cannot find /absent under /proc/$PID/root"
}

@test "--bootconfig prints a kernel's probe in the form that the kernel reads" {
	require_root
	assert_equal "$(perf probe --bootconfig -D 'vfs_read%return $retval')" \
		"ftrace.event.kprobes.vfs_read__return.probes = 'vfs_read+0%return \$retval'"
}

@test "C++ by readable name: members, overloads, operators, templates and inlined methods" {
	require_uprobes
	require_command g++ clang++
	for build in 'g++ -O0' 'g++ -O2 -fno-ipa-sra -fno-ipa-cp' 'clang++ -O0'; do
		# shellcheck disable=SC2086 # a word list
		COMPILER=${build%% *} use probed-members.cc ${build#* }
		run hits 'ns::Foo::bar this->weight this->id ns::limit' 'add=Foo::operator+= more' 'touch level' \
			'ns::twice<long> value' 'all=ns::twice%return $retval:s32' 'hide=ns::(anonymous namespace)::hidden code'
		assert_output "ns_Foo_bar weight=3 id=5 ns_limit=17
ns_Foo_bar weight=3 id=5 ns_limit=17
add more=4
touch level=1
all__return arg1=22
ns_twice_long value=12
all__return arg1=24
hide code=13"
	done
	run hits 'ns::Foo::bar n'
	assert_output "ns_Foo_bar n=7
ns_Foo_bar_1"
}

@test "a name with its parameters picks one overload, inlined or not" {
	require_uprobes
	require_command g++
	use probed-members.cc -O2
	run hits 'a=ns::Foo::bar(int) n' 'b=Foo::bar(char const *)' 'c=long ns::twice<long>(long)%return $retval:s64' \
		'd=ns::(anonymous namespace)::Gauge::show(int) const' 'e=touch(int) level'
	assert_output 'a n=7
b
e level=1
c__return arg1=24
d'
	run perf probe -x "$TARGET" -D 'ns::Foo::bar(long)'
	assert_failure
	assert_output_contains "has no function 'ns::Foo::bar(long)'"
}

@test "each C++ name that upstream prints stands for its own address" {
	require_command g++
	require_peer 7.2
	use probed-members.cc -O2 -no-pie
	peer 7.2 probe -x "$TARGET" -F '*ns::*' | grep -F '(' >names
	assert_file_matches names '^ns::Foo::bar\(char const\*\)'
	while read -r name; do
		printf '%x %s\n' $(($(perf probe -x "$TARGET" -D "$name" | sed 's/.*://') + 0x400000)) "$name"
	done <names | sort >ours
	nm -C "$TARGET" | sed -n 's/^0*\([0-9a-f]*\) [tTW] \(.*ns::.*\)/\1 \2/p' | sort >expected
	assert_same_file ours expected
}

@test "every function that -F lists can be probed by that name" {
	require_command g++
	use probed-members.cc -O0
	perf probe -x "$TARGET" -F 'ns::*' >names
	assert_file_matches names '^ns::Foo::operator\+=$'
	while read -r name; do
		perf probe -x "$TARGET" -D "$name"
	done <names >definitions
	assert_equal "$(cut -d ' ' -f 2 definitions | sort -u | wc -l)" "$(nm "$TARGET" | awk '/ [tTW] _ZNK?2ns/ { print $1 }' | sort -u | wc -l)"
	assert_file_matches names '^ns::Foo::operator int$'
	assert_equal "$(perf probe -x "$TARGET" --no-demangle -F '*barEi')" _ZN2ns3Foo3barEi
	assert_equal "$(perf probe -x "$TARGET" -D _ZN2ns3Foo3barEi | wc -l)" 1
}

@test "Rust by readable name, unoptimised and optimised, with both manglings" {
	require_uprobes
	require_command rustc
	for flags in '' '-O -Csymbol-mangling-version=v0'; do
		# shellcheck disable=SC2086 # a word list
		use probed-rust.rs $flags
		run hits 'total=<probed_rust::shop::Cart as probed_rust::shop::Priced>::total self.price.1 tax' \
			'probed_rust::shop::checkout cart.items coupon.length text=coupon.data_ptr:u8[2]' 'shop::checkout%return $retval:u64'
		assert_output "total __1=-20 tax=7
probed_rust_shop_checkout items=3 length=6 text={115,112}
shop_checkout__return arg1=9"
	done
}

@test "a variable that is optimised out is explained, with lines that work" {
	require_uprobes
	use probed.c -O2
	run perf probe -x "$TARGET" -D "probed.c:$(line_of late) early"
	assert_failure
	assert_output_matches "'early' is optimised out at forgets\+[0-9]+\. The nearest lines where it is available:"
	assert_output_contains "probed.c:$(line_of early) (forgets:2)"
	run hits 'forgets:2 early'
	assert_output "forgets_L2 early=55"
}

@test "mistakes name their cause" {
	use probed.c -O0
	while IFS='|' read -r definition message; do
		run perf probe -x "$TARGET" -D "$definition"
		assert_failure
		assert_output_contains "$message"
	done <<END
mesure|Did you mean 'measure'?
measure scal|Did you mean 'scale'?
measure shape->nam|struct shape has no member named nam. Did you mean 'name'?
measure scale:string|is no string
measure scale[1]|neither an array nor a pointer
measure shape->corners[0]|Name one of its members
measure per_thread|is thread-local
measure a=scale a=unit|two arguments are named 'a'
measure \$retval|\$retval needs FUNC%return
measure%return scale|is gone once the function has returned
loops+0 i|'i' is not in scope
loops+0 count|before the prologue ends
inlined%return|is inlined wherever it is called
probed.c:$(($(line_of first) + 1))|probed.c:$(line_of first) (measure:2)
other.c:3|has no code from a file named other.c
measure@other.c|has no function 'measure' in other.c
%sdt_shapes:tock|has no marker
measure+4%return|only one of
measure:x|expected a line number
my-name=measure|only letters, digits and underscores
measure shape->|expected the name of a member
ns::f<int|a bracket is not closed
END
	run perf probe -x "$PROGRAMS/probed.c" -F
	assert_failure
	assert_output_contains "is not an ELF file"
	run perf probe -x "$TARGET" -F -L measure
	assert_status 129
	run perf probe -x "$TARGET" -D measure -x /bin/sh
	assert_status 129
	strip -g "$TARGET"
	perf probe -x "$TARGET" -D measure
	run perf probe -x "$TARGET" -D 'measure scale'
	assert_failure
	assert_output_contains "Build it with -g"
}

@test "-L numbers the lines that have code, and -s finds moved sources" {
	mkdir src
	cp "$PROGRAMS/probed.c" src
	gcc -g src/probed.c -o probed
	run perf probe -x probed -L measure
	assert_equal "${lines[0]}" "<measure@$PWD/src/probed.c:0>"
	assert_equal "$(cut -c 1-7 <<<"$output" | grep -Eo '^ +[0-9]+' | xargs)" "0 1 2 4 6 7 8"
	assert_output_matches $'^      2  \tlong total = '
	mv src moved
	run perf probe -x probed -L measure
	assert_failure
	assert_output_contains "Pass -s"
	run perf probe -x probed -s moved -L "probed.c:$(line_of first)+2"
	assert_equal "${#lines[@]}" 3
	assert_output_matches "^ +$(line_of first)  .long total = "
	plain=$(perf probe -x probed -s moved -L probed.c)
	sed -i -e '1s/^/\xef\xbb\xbf/' -e 's/$/\r/' moved/probed.c
	assert_equal "$(perf probe -x probed -s moved -L probed.c)" "$plain"
	truncate -s 1G moved/probed.c
	run perf probe -x probed -s moved -L probed.c
	assert_failure
	assert_output_contains "cannot read the source file"
}

@test "-V shows what can be read, and -F the functions" {
	use probed.c -O2
	run perf probe -x "$TARGET" -V measure
	assert_output $'Available variables at measure\n\t@<measure+0>\n\t\tstruct shape*\tshape\n\t\tint\tscale\n\t\tchar*\tunit'
	run perf probe -x "$TARGET" -V "probed.c:$(line_of late)"
	assert_output_contains "(No matched variables)"
	run perf probe -x "$TARGET" -V inlined --externs --filter 'amount | zero*'
	assert_equal "$(grep -c $'int\tamount' <<<"$output") $(grep -c $'long int\[\]\tzeroed' <<<"$output")" "3 3"
	assert_equal "$(perf probe -x "$TARGET" -F '(c* | m*) & !*once' | xargs)" "calls_twice consume main measure"
	run perf probe -x "$TARGET" --no-inlines -D inlined
	assert_failure
}

@test "definitions equal upstream's" {
	require_peer 7.2
	use probed.c -O2
	for definition in measure 'measure%return $retval' 'g:e=measure scale:x unit:string shape->next->name:string' \
		'measure shape->corners[1].y' 'calls_twice m n'; do
		assert_equal "$(perf probe -x "$TARGET" -D "$definition")" "$(peer 7.2 probe -x "$TARGET" -D "$definition")"
	done
}

@test "--list speaks of the source, and --del takes globs" {
	require_uprobes
	use probed.c -O0
	run probe -x "$TARGET" -a 'measure scale' -a 'measure%return' -a 'forgets:2' -a inlined -a 'loops+1'
	assert_output_contains "Added new events:"
	assert_output_contains "perf record -e probe_$GROUP:measure -e"
	assert_equal "$(probe -l "probe_$GROUP:*" | sed "s|$TARGET|X|; s/^  probe_$GROUP://" | sort)" "\
forgets_L2 (on forgets:2@probed.c in X)
inlined (on inlined@probed.c in X)
inlined (on inlined@probed.c in X)
inlined (on inlined@probed.c in X)
loops (on loops+1 in X)
measure (on measure@probed.c in X with scale)
measure__return (on measure%return@probed.c in X)"
	assert_equal "$(probe -x "$TARGET" --list | wc -l) $(probe -x "$PERF" --list "probe_$GROUP:*" | wc -l)" "7 0"
	probe -n -d "probe_$GROUP:*"
	assert_equal "$(own_probes | wc -l)" 7
	run probe -d "probe_$GROUP:meas*" -d "probe_$GROUP:inlined"
	assert_output_contains "Removed event: probe_$GROUP:measure__return"
	assert_equal "$(own_probes | wc -l)" 2
	run probe -d "probe_$GROUP:measure"
	assert_failure
	rm "$TARGET"
	run probe -l "probe_$GROUP:loops"
	assert_output_matches "loops +\(on 0x[0-9a-f]+ in $TARGET\)"
}

@test "a name that is taken needs -f, and -n adds nothing" {
	require_uprobes
	use probed.c
	run probe -n -x "$TARGET" measure
	assert_output_contains "Would add new event:"
	assert_equal "$(own_probes)" ""
	probe -x "$TARGET" measure scale
	run probe -x "$TARGET" measure scale
	assert_failure
	assert_output_contains "exists already"
	probe -f -x "$TARGET" measure
	run probe -x "$TARGET" -d "probe_$GROUP:measure" -a 'measure mistyped'
	assert_failure
	probe -x "$TARGET" -d "probe_$GROUP:measure" -a 'measure unit'
	assert_equal "$(own_probes | sed -E 's|.*/(measure[_1]*) [^ ]*|\1|; s/=.*//' | sort | xargs)" "measure unit measure_1"
}

@test "an add that fails halfway leaves nothing behind, and spares what was there" {
	require_uprobes
	use probed.c
	probe -x "$TARGET" loops
	before=$(own_probes)
	run probe -x "$TARGET" -a measure -a inlined -a 'forgets %no_such_register'
	assert_failure
	assert_output_contains "the kernel refused"
	assert_output_contains "No probe was added."
	assert_equal "$(own_probes)" "$before"
}

@test "a probe that is being recorded stays, and the others go" {
	require_uprobes
	use probed.c
	probe -x "$TARGET" -a measure -a loops
	background with_tracefs perf record -q -e "probe_$GROUP:measure" -o perf.data sh -c 'touch started; exec sleep 170'
	wait_until test -e started
	run probe -d "probe_$GROUP:*"
	assert_failure
	assert_output_contains "probe_$GROUP:measure is in use"
	assert_equal "$(own_probes | wc -l)" 1
}

# Runs a command that sees the folder ./tracing in place of every tracefs.
with_fake_tracefs() {
	mkdir -p tracing/events
	# shellcheck disable=SC2016 # the inner shell expands it
	with_tracefs sh -c 'for at in $(awk "\$3 == \"tracefs\" { print \$2 }" /proc/mounts); do
		mount --bind tracing "$at" || exit
	done; exec "$@"' - "$@"
}

@test "--list and --del '*' on a kernel with only one kind of probe" {
	require_tracefs
	mkdir tracing
	echo 'r16:probe/gone__return no_such_function+4 arg1=$retval' >tracing/kprobe_events
	run with_fake_tracefs perf probe --list
	assert_output "  probe:gone__return   (on no_such_function+4%return with arg1)"
	with_fake_tracefs perf probe --del '*'
	assert_file_matches tracing/kprobe_events '^-:probe/gone__return$'
	run with_fake_tracefs perf probe -x "$(program probed.c)" measure
	assert_failure
	assert_output_contains "this kernel has no uprobes"

	rm tracing/kprobe_events
	printf 'p:a/b /no/\033[1mfile:0x0000000000000010\n' >tracing/uprobe_events
	run with_fake_tracefs perf probe --list
	assert_output '  a:b                  (on 0x0000000000000010 in /no/\x1b[1mfile)'
	with_fake_tracefs perf probe --del '*'
	assert_file_matches tracing/uprobe_events '^-:a/b$'
	: >tracing/uprobe_events
	with_fake_tracefs perf probe --del '*'
}

@test "a module's file and a vmlinux are described without being loaded" {
	require_arch x86_64
	gcc -g -O0 -gz -fno-asynchronous-unwind-tables -c "$PROGRAMS/probed-module.c" -o my-mod.ko
	run perf probe -m ./my-mod.ko -D 'brd_elsewhere:2 n brd_calls'
	assert_output_matches '^p:probe/brd_elsewhere_L2 my_mod:brd_elsewhere\+7 n=-4\(%bp\):s32 brd_calls=@brd_calls\+0:s32$'
	gcc -g -O2 -static -nostdlib -Wl,-e,brd_submit_bio,--defsym=_text=brd_submit_bio "$PROGRAMS/probed-module.c" -o vmlinux
	distance=$(($(nm vmlinux | awk '$3 == "brd_calls" { print "0x" $1 }') - $(nm vmlinux | awk '$3 == "_text" { print "0x" $1 }')))
	run perf probe -k vmlinux -D 'brd_elsewhere n brd_calls'
	assert_output "p:probe/brd_elsewhere brd_elsewhere+0 n=%di:s32 brd_calls=@_text+$distance:s32"
}
