#!/usr/bin/env bats
# Inline frames and source lines, checked against the programs' sources and against llvm-symbolizer.

load helpers
load names

line_of() {
	grep -n "$1" "$PROGRAMS/inlined.c" | cut -d : -f 1
}

# check_inlined BINARY [REFERENCE]: the known chain is there, and every instruction is placed as llvm-symbolizer does.
check_inlined() {
	local hot inner middle
	hot=$(line_of 'hot line') inner=$(line_of 'call of inner') middle=$(line_of 'call of middle')
	instructions "$1" -j .text >addresses
	sample_at "$1" <addresses >perf.data
	places >actual
	assert_file_matches actual "^inner inlined.c:$hot;middle inlined.c:$inner;inlined.c:$middle\$"
	llvm_places "${2:-$1}" <addresses >expected
	assert_same_file actual expected
}

@test "a real recording has inline frames, and the function with the symbol is never marked inlined" {
	require_peer 7.2
	peer 7.2 record -g -o perf.data "$(program inlined.c)"
	stacks --jobs 1 >one
	stacks --jobs 4 >four
	assert_same_file four one
	assert_file_matches one '^inner \(inlined\);middle \(inlined\);outer(;|$)'
	refute_file_matches one 'outer_body'
	stacks --no-inline >flat
	refute_file_matches flat 'inner|middle'
}

@test "gcc: DWARF 4 and 5, LTO, no PIE, and split DWARF" {
	require_command llvm-symbolizer
	for flags in -gdwarf-4 -gdwarf-5 -flto -no-pie '-gdwarf-4 -gsplit-dwarf' '-gdwarf-5 -gsplit-dwarf'; do
		echo "$flags"
		# shellcheck disable=SC2086 # a list of flags
		check_inlined "$(program inlined.c -O2 $flags)" "$(program inlined.c -O2 ${flags% -gsplit-dwarf})"
	done
}

@test "clang: DWARF 4 and 5, LTO, and split DWARF" {
	require_command clang ld.lld llvm-symbolizer
	for flags in -gdwarf-4 -gdwarf-5 '-flto -fuse-ld=lld' '-gdwarf-4 -gsplit-dwarf' '-gdwarf-5 -gsplit-dwarf'; do
		echo "$flags"
		# shellcheck disable=SC2086 # a list of flags
		check_inlined "$(COMPILER=clang program inlined.c -O2 $flags)" \
			"$(COMPILER=clang program inlined.c -O2 ${flags% -gsplit-dwarf})"
	done
}

@test "compressed sections: zlib, zstd and .zdebug" {
	require_command llvm-symbolizer
	for kind in zlib zstd zlib-gnu; do
		objcopy --compress-debug-sections=$kind "$(program inlined.c)" $kind
		check_inlined $kind "$(program inlined.c)"
	done
}

@test "code that the linker discarded lends its lines to no live code" {
	require_command llvm-symbolizer
	local flags=(-ffunction-sections '-Wl,--gc-sections')
	check_inlined "$(program inlined.c -DDISCARDED "${flags[@]}")" "$(program inlined.c "${flags[@]}")"
}

@test "a vmlinux that KASLR moved" {
	require_arch x86_64
	require_command llvm-symbolizer
	local vmlinux
	vmlinux=$(program inlined.c -fno-pie -mcmodel=kernel -static -nostdlib -Wl,--unresolved-symbols=ignore-all \
		-Wl,-Ttext-segment=0xffffffff81000000,-e,main,--defsym=_text=outer)
	instructions "$vmlinux" -j .text >addresses
	sample_at "$vmlinux" --kernel <addresses >perf.data
	places -k "$vmlinux" >actual
	assert_file_matches actual '^inner .*;middle '
	llvm_places "$vmlinux" <addresses >expected
	assert_same_file actual expected
}

@test "dwz files are found by a relative name, and their absence is reported" {
	require_command dwz llvm-symbolizer
	for form in '' --dwarf-5; do
		cp "$(program inlined.c)" first
		cp "$(program inlined.c -O2)" second
		mkdir -p shared
		dwz $form -m shared/common.debug -r first second
		check_inlined first "$(program inlined.c)"
		rm shared/common.debug
		run perf script
		assert_success
		assert_output_contains 'shared/common.debug was not found'
	done
}

@test "a .dwo file is found beside a moved binary, and its absence is reported" {
	mkdir build
	(cd build && gcc -O1 -g -gsplit-dwarf "$PROGRAMS/inlined.c" -o inlined)
	mv build moved
	instructions moved/inlined -j .text | sample_at moved/inlined >perf.data
	run stacks
	assert_output_matches '^inner \(inlined\);middle \(inlined\);outer$'
	rm moved/*.dwo
	run stacks
	assert_output_contains 'its .dwo files are absent'
	assert_output_matches '^outer$'
}

@test "C++ names lack parameters and keep clone suffixes, in local classes too" {
	local binary
	binary=$(program inlined-members.cc -O2)
	instructions "$binary" -j .text | sample_at "$binary" >perf.data
	run stacks
	assert_output_matches '^shapes::box<long>::add \(inlined\);shapes::fill$'
	assert_output_matches '^shapes::box<int>::add \(inlined\);main::local::run'
	assert_output_matches '^shapes::fill\.cold$'
	run stacks --no-demangle
	assert_output_matches '^_ZN6shapes3boxIlE3addEl \(inlined\);_ZN6shapes4fillEl$'
}

@test "Rust, with the default mangling and with v0" {
	require_command rustc
	local binary work='<inlined_rust::Counter as inlined_rust::Work>::work'
	for flag in -Cpanic=unwind -Csymbol-mangling-version=v0; do
		binary=$(program inlined-rust.rs -O $flag)
		instructions "$binary" -j .text | sample_at "$binary" >perf.data
		stacks >actual
		assert_file_matches actual "(^|;)<?inlined_rust::Counter>?::step \(inlined\);$work\$"
		refute_file_matches actual '(^|;)_(R|ZN)|::h[0-9a-f]{16}'
	done
}

@test "a damaged compressed section costs the inline frames, but not the symbols" {
	objcopy --compress-debug-sections=zlib "$(program inlined.c)" damaged
	local offset
	offset=$(objdump -h damaged | awk '$2 == ".debug_info" { print $6 }')
	printf 'garbage' | dd of=damaged bs=1 seek=$((0x$offset + 40)) conv=notrunc status=none
	start_of damaged outer | sample_at damaged >perf.data
	run stacks
	assert_success
	assert_output_contains 'its .debug_info section is damaged'
	assert_output_matches '^outer$'
}
