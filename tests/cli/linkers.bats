#!/usr/bin/env bats
# Inline frames and lines of code that a linker folded or discarded.

load helpers
load names

@test "folded functions never get each other's inlined frames or lines" {
	require_command clang ld.gold ld.lld ld.mold
	local compiler linker binary
	for compiler in 'gcc -g' 'g++ -g -xc++' 'clang -g' 'clang++ -gline-tables-only -xc++'; do
		for order in '' -DREORDERED; do
			# shellcheck disable=SC2086 # lists of words
			$compiler -O1 -ffunction-sections $order -c "$PROGRAMS/folded.c" -o folded.o
			for linker in gold lld mold; do
				echo "$compiler $order $linker"
				binary=folded-$linker
				gcc -fuse-ld=$linker -Wl,--icf=all folded.o -o $binary
				[ "$(nm $binary | awk '/apple|pear/ { print $1 }' | sort -u | wc -l)" = 1 ]
				instructions $binary -j .text | sample_at $binary >perf.data
				stacks | grep -E 'apple|pear' >actual
				refute_file_matches actual 'apple.*pear|pear.*apple'
				[[ $order && $linker != gold ]] ||
					assert_file_matches actual '^peel_(apple|pear) \(inlined\);(apple|pear)$'
				places >actual
				refute_file_matches actual "peel_apple.* folded.c:($(grep -n pear "$PROGRAMS/folded.c" | cut -d : -f 1 | paste -sd '|'));"
				refute_file_matches actual "peel_pear.* folded.c:($(grep -n apple "$PROGRAMS/folded.c" | cut -d : -f 1 | paste -sd '|'));"
			done
		done
	done
}

@test "code that the linker discarded lends its lines to no live code" {
	require_command llvm-symbolizer
	local flags=(-ffunction-sections '-Wl,--gc-sections')
	check_inlined "$(program inlined.c -DDISCARDED "${flags[@]}")" "$(program inlined.c "${flags[@]}")"
}

@test "nor its functions, wherever gold, lld or mold leave them" {
	require_command ld.gold ld.lld ld.mold llvm-symbolizer
	for linker in gold lld mold; do
		local flags=(-ffunction-sections '-Wl,--gc-sections' "-fuse-ld=$linker")
		echo $linker
		check_inlined "$(program inlined.c -DDISCARDED "${flags[@]}")" "$(program inlined.c "${flags[@]}")"
	done
}
