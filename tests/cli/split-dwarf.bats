#!/usr/bin/env bats
# Inline frames and lines from debug information that lies outside the binary.

load helpers
load names

# split_build COMPILER FLAG...: builds "split" of two units, and "whole", the same code with ordinary DWARF.
split_build() {
	rm -f ./*.o ./*.dwo ./*.dwp
	"$1" -O2 -g "${@:2}" -c "$PROGRAMS/inlined.c" -o second.o
	"$1" -O2 -g "${@:2}" -c "$PROGRAMS/inlined.c" -Dmain=other_main -Douter=other -o first.o
	"$1" "${@:2}" first.o second.o -o split
	local flags=("${@:2}")
	flags=("${flags[@]/#-gsplit-dwarf*/-g}")
	"$1" -O2 -g "${flags[@]}" -c "$PROGRAMS/inlined.c" -o whole-second.o
	"$1" -O2 -g "${flags[@]}" -c "$PROGRAMS/inlined.c" -Dmain=other_main -Douter=other -o whole-first.o
	"$1" "${flags[@]}" whole-first.o whole-second.o -o whole
}

@test ".dwp packages of dwp and llvm-dwp" {
	require_command clang dwp llvm-dwp llvm-symbolizer
	while read -ru 4 packer compiler flags; do
		echo "$packer $compiler $flags"
		# shellcheck disable=SC2086 # a list of flags
		split_build "$compiler" -gsplit-dwarf $flags
		"$packer" first.dwo second.dwo -o split.dwp
		rm ./*.dwo
		check_inlined split whole
	done 4<<-END
		dwp gcc -gdwarf-4
		dwp gcc -gdwarf-4 -fno-reorder-functions
		llvm-dwp clang -gdwarf-4
		llvm-dwp clang -gdwarf-5
		llvm-dwp clang -gdwarf-5 -ffunction-sections
	END
}

@test "split DWARF in object files, beside type units, compressed, 64-bit, and with one range a unit" {
	require_command clang llvm-symbolizer
	while read -ru 4 compiler flags; do
		echo "$compiler $flags"
		# shellcheck disable=SC2086 # a list of flags
		split_build "$compiler" $flags
		check_inlined split whole
	done 4<<-END
		clang -gsplit-dwarf=single -gdwarf-4
		clang -gsplit-dwarf=single -gdwarf-5
		clang -gsplit-dwarf -gdwarf-4 -fsplit-dwarf-inlining
		clang -gsplit-dwarf -gdwarf-5 -gdwarf64
		gcc -gsplit-dwarf -gdwarf-5 -fdebug-types-section
		gcc -gsplit-dwarf -gdwarf-5 -fno-reorder-functions
	END
	objcopy --compress-debug-sections=zstd second.dwo
	check_inlined split whole
}

@test "a package of another build, or a cut one, is not used" {
	require_command dwp
	split_build gcc -gsplit-dwarf -gdwarf-4
	dwp first.dwo second.dwo -o old
	split_build gcc -gsplit-dwarf -gdwarf-4 -O1
	dwp first.dwo second.dwo -o new
	head -c 700 new >short
	rm ./*.dwo
	instructions split -j .text | sample_at split >perf.data
	for package in old short; do
		cp $package split.dwp
		run stacks
		assert_success
		assert_output_contains 'absent or from another build'
		refute_output_matches inlined
	done
}

@test "rustc's packed and unpacked split DWARF" {
	require_command rustc
	echo 'fn main() {}' | rustc -g -Csplit-debuginfo=packed - 2>/dev/null || skip "needs rustc 1.65 or later"
	for kind in packed unpacked; do
		mkdir $kind
		rustc -g -O -Csplit-debuginfo=$kind "$PROGRAMS/inlined-rust.rs" -o $kind/program
		instructions $kind/program -j .text | sample_at $kind/program >perf.data
		stacks >actual 2>errors
		assert_file_matches actual 'Counter>?::step \(inlined\);<inlined_rust::Counter as inlined_rust::Work>::work$'
		refute_file_matches errors absent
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
