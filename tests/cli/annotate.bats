#!/usr/bin/env bats
# sample_at gives each sample its address as its period, so --show-total-period tells where a sample really was.
# shellcheck disable=SC2154 # bats sets stderr

load helpers
load names
load recordings
load terminal

# rows [OPTION...]: "ADDRESS VALUE TEXT" for each instruction.
rows() {
	perf annotate --stdio "$@" >annotated.txt || return
	rows_in annotated.txt
}

rows_in() {
	sed -nE 's/^ *([0-9.]+) +: +([0-9a-f]+): +(.*)/0x\2 \1 \3/p' "$1"
}

# sample_all BINARY FUNCTION: perf.data, with one sample at each of its instructions.
sample_all() {
	instructions "$1" --disassemble="$2" | tee addresses | sample_at "$1" >perf.data
}

# Every instruction that objdump knows has its own row and its own sample.
assert_samples_stay() {
	rows --show-total-period "$@" | cut -d ' ' -f 1,2 >actual
	while read -r address; do echo "$address $((address))"; done <addresses >expected
	assert_same_file actual expected
}

# check_boundaries BINARY: with samples only at their starts, functions split as objdump splits them.
check_boundaries() {
	instructions "$1" -z -j .text | sort >theirs
	nm "$1" | awk '$2 ~ /^[Tt]$/ { sub(/^0*/, "0x", $1); print $1 }' | sort -u | comm -12 - theirs |
		sample_at "$1" >perf.data
	rows --no-source | cut -d ' ' -f 1 | sort -u >ours
	assert_equal "$(comm -23 ours theirs | head)" ""
	# The rest is padding between functions.
	assert_between $((100 * $(wc -l <ours) / $(wc -l <theirs))) 95 100
}

# own_copy [FLAG...]: ./app from ./src/inlined.c, with a sample at each instruction of outer().
own_copy() {
	mkdir -p src
	cp "$PROGRAMS/inlined.c" src/
	gcc -O1 -g "$@" "$PWD/src/inlined.c" -o app
	sample_all app outer
}

line_of() {
	grep -n -F "$1" "$PROGRAMS/inlined.c" | cut -d : -f 1
}

# shellcheck disable=SC2086 # an option or none
@test "percentages, counts and periods are upstream's" {
	require_peer 7.2
	require_command objdump
	upstream_record perf.data -e cpu-clock:u "$(program two-loops.c)"
	for options in '' -n --show-total-period --percent-type={local-hits,global-period}; do
		peer 7.2 annotate --stdio $options | awk '/Source code & Disassembly/ { count++ } count == 1' >upstream.txt
		rows_in upstream.txt | cut -d ' ' -f 1,2 >expected
		rows $options "$(sed -nE 's/.* <(.*)>:$/\1/p' upstream.txt)" | cut -d ' ' -f 1,2 >actual
		assert_same_file actual expected
	done
	assert_equal "$(head -n 1 annotated.txt)" "$(head -n 1 upstream.txt)"
	# Upstream prints zeros for this one.
	assert_equal "$(rows --percent-type global-hits heavy_loop | cut -d ' ' -f 2)" \
		"$(rows -n heavy_loop | awk -v all="$(perf script -i perf.data -F ip | wc -l)" '{ printf "%.2f\n", 100 * $2 / all }')"
}

@test "functions come hottest first, and a sample counts for its own function alone" {
	perf record -q -g -e cpu-clock:u "$(program two-loops.c)"
	run perf annotate -d two-loops --percent-limit 5
	assert_equal "$(grep -o '<[a-z_]*>:$' <<<"$output" | xargs)" "<heavy_loop>: <light_loop>:"
	assert_equal "$(rows -n heavy_loop | awk '{ sum += $2 } END { print sum }')" \
		"$(perf script -G -F ip,sym | grep -c heavy_loop)"
	assert_equal "$(perf annotate --jobs 1 -q)" "$(perf annotate --jobs 4 -q -i - <perf.data)"
}

@test "--objdump spells each instruction as upstream's listing does, and samples and targets stay" {
	require_command objdump
	require_peer 7.2
	own_copy
	assert_samples_stay --objdump objdump
	for style in '' -Mintel; do
		peer 7.2 annotate --stdio --no-source --objdump objdump ${style:+-M intel} >theirs.txt
		rows_in theirs.txt | cut -d ' ' -f 1,3- | sed 's/ *[#<].*//' | tr -s ' ' >theirs
		rows --objdump objdump ${style:+-M intel} | cut -d ' ' -f 1,3- | sed -E 's/ *([#<]|←).*//' | tr -s ' ' >ours
		assert_same_file ours theirs
	done
	assert_equal "$(rows --objdump objdump | grep -o '<.*>')" "$(rows | grep -o '<.*>')"
	perf config annotate.objdump=no-such-objdump
	run perf annotate --stdio
	assert_failure
	assert_output_contains 'cannot run no-such-objdump'
	run perf annotate --stdio --objdump false
	assert_failure
	assert_output_contains 'false failed'
}

@test "a C++ function is chosen by its name with parameters, as upstream prints it" {
	require_command g++
	require_peer 7.2
	cp "$(program probed-members.cc -O0)" app
	{ instructions app --disassemble=_ZN2ns3Foo3barEi && instructions app --disassemble=_ZN2ns3Foo3barEPKc; } |
		sample_at app >perf.data
	peer 7.2 annotate --stdio 'ns::Foo::bar(char const*)' >theirs.txt
	rows_in theirs.txt | cut -d ' ' -f 1,2 >theirs
	rows 'ns::Foo::bar(char const*)' | cut -d ' ' -f 1,2 >ours
	assert_same_file ours theirs
	assert_equal "$(perf annotate -D)" "$(perf report -D)"
}

@test "the instructions of a static C library are objdump's" {
	check_boundaries "$(program two-loops.c -static)"
}

@test "so are those of arm64, with their targets" {
	require_command aarch64-linux-gnu-gcc
	export COMPILER=aarch64-linux-gnu-gcc OBJDUMP=aarch64-linux-gnu-objdump
	check_boundaries "$(program two-loops.c -static)"
	sample_all "$(program new-instructions.S)" main
	assert_samples_stay
	assert_file_matches annotated.txt ' \.inst +0xf8e00041$'
	assert_file_matches annotated.txt ' cbz +x0, [0-9a-f]+ <main\+0x1c>  ↓$'
	assert_file_matches annotated.txt ' tbnz +w0, #3, [0-9a-f]+ <main>  ↑$'
	assert_file_matches annotated.txt ' bl +[0-9a-f]+ <helper>  →$'
	assert_file_matches annotated.txt ' ret  ←$'
	run perf annotate -M intel main
	assert_success
	assert_output_contains "-M intel has no effect on arm64 code"
}

@test "instructions that capstone does not know keep their length and their samples" {
	require_arch x86_64
	sample_all "$(program new-instructions.S)" main
	assert_samples_stay
	head -n 1 addresses | sample_at "$(program new-instructions.S)" >perf.data
	assert_equal "$(rows | cut -d ' ' -f 1)" "$(cat addresses)"
	assert_file_matches annotated.txt ' callq? +[0-9a-f]+ <helper>  →$'
	refute_file_matches annotated.txt ' r[und]-sae'
}

@test "a sample puts the disassembly back in step after data" {
	require_arch x86_64
	binary=$(program new-instructions.S)
	printf '%x\n' $(($(start_of "$binary" with_table) + 4)) | sample_at "$binary" >perf.data
	run rows --no-source
	assert_output_matches ' 100.00 imulq +%rsi, %rdi$'
	assert_output_matches ' 0.00 addq +.5, %rdi$'
}

@test "32-bit code, Intel syntax and raw bytes" {
	require_arch x86_64
	mkdir headers
	echo 'unsigned long strtoul(const char *text, char **end, int base);' >headers/stdlib.h
	own_copy -m32 -nostdlib -static -fno-pie -Wl,-e,main,--unresolved-symbols=ignore-all -ffreestanding \
		-nostdinc -I headers -DNULL=0 -w
	assert_samples_stay
	own_copy
	run rows -M intel --asm-raw
	assert_output_matches ' 48 0f af [0-9a-f]{2} +imul +r.., r..$'
	perf config annotate.disassembler_style=intel
	assert_equal "$(rows --asm-raw)" "$output"
}

@test "each instruction stands under the lines that llvm-symbolizer gives it" {
	require_command llvm-symbolizer
	own_copy -O2
	perf annotate >annotated.txt
	awk '/^ +: +[0-9]+  / && !/>:$/ {
		depth = match(substr($0, index($0, $2) + length($2)), /[^ ]/) / 2 - 1.5
		line[depth] = $2
	}
	/^ +[0-9.]+ : / { for (i = depth; i >= 0; i--) printf "%s%s", line[i], i ? ";" : "\n" }' annotated.txt >actual
	llvm_places app <addresses | sed -E 's/[^;]*://g' >expected
	assert_same_file actual expected
	assert_file_matches annotated.txt "sink \+= i \* i; .*  \[inlined.c:$(line_of 'the hot line'), inlined inner\]$"
	run perf annotate -P
	assert_output_contains "[$PWD/src/inlined.c:"
	run perf annotate --no-source
	refute_output_contains 'the hot line'
}

@test "the source-only view and the summary add up the instructions" {
	own_copy
	hot=$(llvm_places app <addresses | grep -c '^inner ')
	call=$(llvm_places app <addresses | grep -c 'middle ')
	run perf annotate --source-only -n
	assert_output_matches "^ +$hot : +$(line_of 'the hot line') +sink \+= i"
	assert_output_matches "^ +$call : $(line_of 'the call of middle') +middle\(i\)"
	assert_output_matches '^ +: [0-9]+  static .* outer_body'
	refute_output_matches '%r|x0,'
	run perf annotate -l --percent-type local-hits
	assert_output_matches "^ +$(awk -v n="$hot" 'END { printf "%.2f", 100 * n / NR }' addresses) inlined.c:$(line_of 'the hot line')$"
}

@test "calls are named through the PLT and the GOT" {
	require_arch x86_64
	sample_all "$(program two-loops.c)" main
	run rows
	assert_output_matches ' callq +[0-9a-f]+ <heavy_loop>  →$'
	assert_output_matches ' callq +[0-9a-f]+ <clock@plt>  →$'
	sample_all "$(program two-loops.c -fno-plt)" main
	run perf annotate --stdio2
	assert_output_matches '→ callq +\*0x[0-9a-f]+\(%rip\)  # clock$'
	label=$(sed -nE 's/.* ↑ j[a-z]+ +([0-9a-f]+)$/\1/p' <<<"$output" | head -n 1)
	assert_output_matches " : +$label: "
}

@test "missing, moved, changed and absent source is said, and the code still shown" {
	own_copy
	touch -d tomorrow src/inlined.c
	run perf annotate
	assert_output_contains 'src/inlined.c is newer than the binary'
	mv src moved
	assert_samples_stay
	assert_file_matches annotated.txt "The source file $PWD/src/inlined.c was not found"
	assert_file_matches annotated.txt "\[inlined.c:$(line_of 'the hot line'), inlined inner\]"
	run perf annotate --prefix moved --prefix-strip "$(tr -cd / <<<"$PWD/src" | wc -c)"
	assert_output_contains 'the hot line'
	mkdir src
	mkfifo src/inlined.c
	run perf annotate
	assert_output_contains 'src/inlined.c cannot be read'
	rm -r src
	own_copy -g0
	assert_samples_stay --source-only
	assert_file_matches annotated.txt 'No source lines are known for this function. Build it with -g'
}

@test "control characters in source and names stay text" {
	printf 'void f(void) __asm__("\\"f\033[2J\\"");\nvoid f(void) {}\nint main(void) { f(); /* \033]0;x\a \x9b */ }\r\n' >odd.c
	gcc -g odd.c -o app
	sample_all app main
	run perf annotate
	assert_output_contains '/* \x1b]0;x\x07 \x9b */ }'
	assert_output_contains '<f\x1b[2J>'
	refute_output_matches $'[\033\r]'
	run perf annotate --stdio-color always
	assert_output_matches $'^\033\\[31m +[0-9.]+\033\\[m :'
}

@test "a rebuilt program is read from the build-id cache, and a lost one is explained" {
	cp "$(program two-loops.c)" app
	perf record -q -e cpu-clock:u ./app 100
	rows heavy_loop >expected
	cp "$(program two-loops.c -O0)" app
	rows heavy_loop >actual
	assert_same_file actual expected
	perf record -q -e cpu-clock:u -o second.data ./app 100
	assert_equal "$(perf annotate -i perf.data -i second.data heavy_loop | grep -c '<heavy_loop>:')" 2
	rm -r ~/.debug
	run perf annotate -d app
	assert_status 1
	assert_output_contains 'cannot annotate app: it has changed since it was recorded'
	run perf annotate -d app --skip-missing
	assert_success
	assert_output ''
}

@test "a vmlinux that KASLR moved, with its own symbols or with kallsyms" {
	require_arch x86_64
	vmlinux=$(program inlined.c -fno-pie -mcmodel=kernel -static -nostdlib -Wl,--unresolved-symbols=ignore-all \
		-Wl,-Ttext-segment=0xffffffff81000000,-e,main,--defsym=_text=outer)
	instructions "$vmlinux" --disassemble=main | tee addresses | sample_at "$vmlinux" --kernel >perf.data
	assert_equal "$(rows -n -k "$vmlinux" | cut -d ' ' -f 1,2)" "$(sed 's/$/ 1/' addresses)"
	assert_file_matches annotated.txt 'outer\(argc > 1'
	rows -n -k "$vmlinux" | cut -d ' ' -f 2,3 >expected
	for objdump in objdump $(command -v llvm-objdump); do
		assert_equal "$(rows -n -k "$vmlinux" --objdump "$objdump" | cut -d ' ' -f 1,2)" "$(sed 's/$/ 1/' addresses)"
		assert_file_matches annotated.txt 'callq? +ffffffff81[0-9a-f]+ <outer>'
	done
	nm "$vmlinux" | sed 's/^ffffffff81/ffffffffa3/' >kallsyms
	rows -n -k "$vmlinux" --kallsyms kallsyms | cut -d ' ' -f 2,3 >actual
	assert_same_file actual expected

	run perf annotate --kallsyms kallsyms
	assert_status 1
	assert_output_contains 'the recorded build is not the one that runs here. Pass -k VMLINUX'
	objcopy --only-keep-debug "$vmlinux" debug-only
	run perf annotate -k debug-only
	assert_status 1
	assert_output_contains 'debug-only does not hold this code'
}

@test "a kernel module has source lines if its file has debug information" {
	gcc -O2 -g -fno-pie -c "$PROGRAMS/inlined.c" -o inlined.o
	ld -r --build-id inlined.o -o inlined.ko
	sample_at inlined.ko --module <<<0 >perf.data
	run perf annotate --stdio
	assert_output_matches 'the hot line.*inlined inner'
	strip --strip-debug inlined.ko
	run perf annotate --stdio
	assert_output_contains "They need the module's .ko file with debug information."
}

@test "generated code comes from its jitdump" {
	[[ $(uname -m) =~ ^(x86_64|aarch64)$ ]] || skip "tiny-jit generates only x86-64 and arm64 code"
	perf record -q -k 1 -e cpu-clock:u "$(program tiny-jit.c)" dump one >/dev/null
	assert_equal "$(rows -n one | awk '{ sum += $2 } END { print sum }')" "$(perf script -F ip,sym | grep -c ' one$')"
	assert_file_matches annotated.txt '<one(\+0x[0-9a-f]+)?>  ↑$'
	rm jit-*.dump
	run perf annotate one
	assert_status 1
	assert_output_contains 'generated code is only in a jitdump'
}

@test "a group's events stand side by side" {
	perf record -q -e '{cpu-clock:u,task-clock:u}' "$(program two-loops.c)" 100
	run perf annotate heavy_loop
	assert_output_matches '^ +Percent \|.* for cpu-clock:u, task-clock:u '
	assert_equal "$(awk '$3 == ":" { a += $1; b += $2 } END { printf "%.0f %.0f", a, b }' <<<"$output")" "100 100"
	assert_equal "$(perf annotate --no-group heavy_loop | grep -c '<heavy_loop>:')" 2
}

@test "mistakes are explained" {
	own_copy
	run perf annotate outr
	assert_status 1
	assert_output_contains "no sample fell in the function 'outr'"
	assert_output_contains "Did you mean 'outer'?"
	run perf annotate --pid 1
	assert_status 1
	assert_output_contains 'no sampled function passes the filters'
	for options in '-s a b' '-M arm' '--percent-type local' '--prefix-strip 1' '-n --show-total-period' \
		'--source-only --no-source' '--max-stack 2'; do
		# shellcheck disable=SC2086 # a list of options
		run perf annotate $options
		assert_status 129
	done
	printf '\363' | dd of=app bs=1 seek=18 conv=notrunc status=none
	run perf annotate
	assert_status 1
	assert_output_contains 'ELF machine 243. Only x86 and arm64'
}

differs_from() {
	[ "$(screen)" != "$1" ]
}

# main() has three samples at its call of heavy_loop() and two at its first instruction; heavy_loop() has one.
sample_calls() {
	require_arch x86_64
	BINARY=$(program two-loops.c)
	call=$(objdump -d --disassemble=main "$BINARY" | awk -F : '/call.*<heavy_loop>/ { print $1 }')
	echo "$call $call $call $(start_of "$BINARY" main) $(start_of "$BINARY" main) $(start_of "$BINARY" heavy_loop)" |
		sample_at "$BINARY" >perf.data
}

@test "the browser opens at the hottest instruction, and follows calls and jumps" {
	sample_calls
	on_terminal 'NO_COLOR=1 perf annotate -n'
	see '^main  in two-loops  5 samples of cpu-clock'
	see_selected ' 3 .*→ callq +heavy_loop'
	press Tab
	see_selected ' 2 +push'
	press BTab
	see_selected 'callq +heavy_loop'
	press Enter
	see '^heavy_loop  in two-loops  1 samples'
	press / j n e Enter
	see_selected '└─ +↑ jne +[0-9a-f]+ *$'
	see '┌→ *[0-9a-f]+: +movq'
	press Enter
	see_selected '[0-9a-f]+: +movq .*# sink'
	press BSpace
	see_selected '↑ jne'
	press j
	see_no '┌→'
	press o
	see_selected 'jne +[0-9a-f]+ <heavy_loop\+0x'
	press q
	see '^main  in two-loops'
	press t t b
	see_selected '60.00 .*heavy_loop'
	press p
	see_selected '50.00 .*heavy_loop'
	press q
	see '\[\.\] heavy_loop'
	press Down a
	see '^heavy_loop  in two-loops .*\[Samples\]'
	press q q
	see 'ended with 0'
}

@test "the browser's source views, search, help and printing" {
	sample_calls
	on_terminal 'NO_COLOR=1 perf annotate -n main'
	see 'heavy_loop\(\);'
	press s
	see_no 'heavy_loop\(\);'
	see_selected 'callq +heavy_loop'
	press S
	see_selected ' 3 +[0-9]+ +heavy_loop\(\);'
	see 'int main\(int argc'
	see_no callq
	press / C L O C K Enter
	see_selected 'while \(clock'
	press P
	see 'Wrote main.annotation.0'
	assert_file_matches main.annotation.0 '^ +3 +[0-9]+ +heavy_loop\(\);$'
	press H Enter
	see_selected 'callq +heavy_loop'
	press / c l o c k @ Enter Enter
	see '^clock@plt  in'
	see 'No source lines are known'
	press q / x y z Enter
	see "'xyz' was not found"
	press '?'
	see 'Follow a jump or call'
	press q q
	see 'ended with 0'
}

@test "the key a of report, and what it says when there is no code" {
	cp "$(program inlined.c)" app
	perf record -q -N -g -e cpu-clock:u ./app 30000000
	on_terminal 'perf report --no-children'
	see outer
	press a
	see 'inlined.c:[0-9]+, inlined inner'
	press q q
	see 'ended with 0'
	objcopy --only-keep-debug app
	on_terminal 'perf report --no-children'
	see outer
	press a
	see 'does not hold this code'
	on_terminal 'perf annotate outer'
	see 'Error: cannot annotate'
	see 'ended with 1'
	run perf annotate --tui
	assert_status 1
	assert_output_contains '--stdio prints text instead'
}

@test "top's annotation is live" {
	background "$(program two-loops.c)" 170000
	wait_until test "/proc/$PID/exe" -ef "$(program two-loops.c)"
	on_terminal "perf top -d 0.2 -p $PID"
	see heavy_loop
	press / h e a v y Enter
	see_no light_loop
	press a
	see 'sink\+\+;'
	first=$(screen)
	wait_until differs_from "$first"
	press S
	see '^ +[0-9.]+ +[0-9]+ +sink\+\+;'
	press C-c
	see 'ended with'
}
