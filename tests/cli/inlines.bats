#!/usr/bin/env bats
# Inline frames and source lines, checked against the programs' sources and against llvm-symbolizer.

load helpers
load names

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

@test "a kernel module, with its own symbols and with those of kallsyms" {
	require_command llvm-symbolizer
	local place name
	gcc -O2 -g -fno-pie -c "$PROGRAMS/inlined.c" -o inlined.o
	ld -r --build-id inlined.o -o inlined.ko
	gcc -no-pie inlined.o -o linked
	# main is in a second section, which follows .text in the module.
	local -A starts=([outer]=0 [main]=$((($(size -A inlined.ko | awk '$1 == ".text" { print $2 }') + 15) / 16 * 16)))
	for name in outer main; do
		for place in $(instructions linked --disassemble=$name -j .text); do
			echo "$place" >>addresses
			printf '%x\n' $((place - $(start_of linked $name) + starts[$name])) >>offsets
			printf '%x\n' $((place - $(start_of linked $name) + starts[$name] * 2)) >>moved-offsets
		done
	done
	llvm_places linked <addresses >expected
	assert_file_matches expected '^inner .*;middle '
	sample_at inlined.ko --module <offsets >perf.data
	places >actual
	assert_same_file actual expected

	# A kernel that lays the sections out in another way.
	printf 'ffffffffc01%05x t %s\t[inlined]\n' 0 outer $((starts[main] * 2)) main >kallsyms
	sample_at inlined.ko --module <moved-offsets >perf.data
	places --kallsyms kallsyms >actual
	assert_same_file actual expected
}

@test "inlined C++ with internal linkage has the names that its own code would have" {
	local binary
	binary=$(program internal-linkage.cc -O0 -DNOT_INLINED)
	instructions "$binary" -j .text | sample_at "$binary" >perf.data
	stacks | grep -E 'run$|operator|scale' | sort -u >expected
	assert_file_matches expected '^\(anonymous namespace\)::Parser::run$'
	[ "$(wc -l <expected)" = 9 ]
	for flag in -O1 -flto -gsplit-dwarf; do
		binary=$(program internal-linkage.cc $flag)
		instructions "$binary" -j .text | sample_at "$binary" >perf.data
		stacks | tr ';' '\n' | sed -n 's/ (inlined)$//p' | sort -u >actual
		assert_same_file actual expected
	done
}

@test "compressed sections: zlib, zstd and .zdebug" {
	require_command llvm-symbolizer
	for kind in zlib zstd zlib-gnu; do
		objcopy --compress-debug-sections=$kind "$(program inlined.c)" $kind
		check_inlined $kind "$(program inlined.c)"
	done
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
