# What the tests of names share. Both kinds of listing have one line for each address.

# instructions BINARY [OBJDUMP-OPTION...]: their addresses.
instructions() {
	"${OBJDUMP:-objdump}" -d --no-show-raw-insn "${@:2}" "$1" | awk -F : '/^ *[0-9a-f]+:\t/ { gsub(/ /, "", $1); print "0x" $1 }'
}

# start_of BINARY SYMBOL
start_of() {
	nm "$1" | awk -v name="$2" '$3 == name { print "0x" $1; found = 1; exit } END { exit !found }'
}

# stacks [SCRIPT-OPTION...]: "inner;outer" for each sample of perf.data.
stacks() {
	perf script -F ip,sym "$@" >script.txt || return
	awk -v RS= -F '\n' '{
		for (i = 1; i <= NF; i++) {
			sub(/^\t *[0-9a-f]+ /, "", $i)
			printf "%s%s", $i, i < NF ? ";" : "\n"
		}
	}' script.txt
}

# places [SCRIPT-OPTION...]: "inlined FILE:LINE;...;FILE:LINE" for each sample of perf.data, with linkage names.
places() {
	perf script --no-demangle -F ip,sym,srcline "$@" >script.txt || return
	awk -v RS= -F '\n' '{
		for (i = 1; i < NF; i += 2) {
			place = $(i + 1)
			sub(/^\t *[0-9a-f]+ /, "", $i)
			sub(/^ */, "", place)
			inlined = sub(/ \(inlined\)$/, "", place)
			sub(/.*(\]|:0)$/, "?", place)
			printf "%s%s%s", inlined ? $i " " : "", place, i + 1 < NF ? ";" : "\n"
		}
	}' script.txt
}

# llvm_places BINARY <ADDRESSES: the same from llvm-symbolizer.
llvm_places() {
	llvm-symbolizer --obj="$1" --no-demangle --basenames | awk -v RS= -F '\n' '{
		for (i = 1; i < NF; i += 2) {
			place = $(i + 1)
			sub(/:[0-9]+$/, "", place)
			sub(/.*\//, "", place) # --basenames leaves a name whole that the compiler stored as a path
			sub(/.*:0$/, "?", place)
			printf "%s%s%s", i + 1 < NF ? $i " " : "", place, i + 1 < NF ? ";" : "\n"
		}
	}'
}

inlined_line() {
	grep -n "$1" "$PROGRAMS/inlined.c" | cut -d : -f 1
}

# check_inlined BINARY [REFERENCE]: the known chain is there, and every instruction is placed as llvm-symbolizer does.
check_inlined() {
	local hot inner middle
	hot=$(inlined_line 'hot line') inner=$(inlined_line 'call of inner') middle=$(inlined_line 'call of middle')
	instructions "$1" -j .text >addresses
	sample_at "$1" <addresses >perf.data
	places --inline >actual
	assert_file_matches actual "^inner inlined.c:$hot;middle inlined.c:$inner;inlined.c:$middle\$"
	llvm_places "${2:-$1}" <addresses >expected
	assert_same_file actual expected
}
