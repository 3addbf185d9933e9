# A function without a symbol is one row. What the original's symbols say of the same samples is the answer.

load helpers
load terminal

# prepare [FLAG...]: records ./app, which is stripped. `--symfs root` finds the original.
prepare() {
	mkdir -p "root$PWD"
	cp "$(program two-loops.c "$@")" "root$PWD/app"
	strip -o app "root$PWD/app"
	perf record -q -N -e cpu-clock:u -F 10000 --call-graph dwarf ./app
	HEAVY=$(offset_of heavy_loop)
}

# As a row shows it. Each of these programs has its code at one distance from its place in the file.
offset_of() {
	local address offset
	read -r address offset < <(readelf -SW app | sed -nE 's/.* \.text +PROGBITS +(\w+) (\w+).*/\1 \2/p')
	printf '0x%016x' $((0x$(nm "root$PWD/app" | awk -v name="$1" '$3 == name { print $1 }') - 0x$address + 0x$offset))
}

# Puts offsets in the place of the planted functions' names, and drops all other rows.
unname() {
	sed -n "s/heavy_loop/$HEAVY/p; s/light_loop/$(offset_of light_loop)/p; s/ main\$/ $(offset_of main)/p"
}

rows() {
	perf report -q --stdio -g none -d app -n -s sym "$@" | awk 'NF { $1 = $1; print }'
}

assert_same_rows() {
	rows --symfs root "$@" | unname >expected
	assert_between "$(wc -l <expected)" 2 3
	assert_equal "$(rows "$@" | grep -F "$(grep -o '0x.*' expected)")" "$(cat expected)"
}

@test "a stripped function is one row, however it was linked" {
	for flags in -pie -no-pie -static; do
		prepare $flags
		assert_same_rows --no-children
		assert_same_rows --children
	done
}

@test "call graphs, diff and -S go by the function, and lines and -g address by the address" {
	# Some processors take every interrupt at the same instruction of a short loop.
	prepare -O2 -funroll-loops
	short=$(printf '0x%x' "$HEAVY")
	samples=$(rows --no-children --symfs root -S heavy_loop | cut -d ' ' -f 2)
	for address in "$HEAVY" "$short"; do
		assert_equal "$(rows --no-children -S "$address" | cut -d ' ' -f 2,4)" "$samples $HEAVY"
	done
	assert_equal "$(perf script -G -S "$HEAVY" -F ip,sym | grep -c '\[unknown\]$')" "$samples"
	run perf report -q --stdio --no-children -S "$HEAVY" -g folded,0,callee,count
	assert_output_matches "^$samples $short;$(printf '0x%x' "$(offset_of main)");"
	assert_equal "$(perf diff perf.data perf.data | grep -c "$HEAVY")" 1

	addresses=$(perf script -G --symfs root -S heavy_loop -F ip | sort -u | wc -l)
	assert_between "$addresses" 2 100
	run perf report -q --stdio --no-children -s sym -S "$HEAVY" -g folded,0,callee,address,count
	assert_equal "$(grep -c "\] $HEAVY" <<<"$output") $(grep -cE '^[0-9]+ 0x' <<<"$output")" "1 $addresses"
	assert_equal "$(perf report -q --stdio --no-children -g none -S "$HEAVY" -s srcline | grep -c 'app\[')" "$addresses"
}

@test "a stripped function still counts as having no name" {
	prepare
	run perf report --stdio
	assert_output_matches "of the samples have no name, in $PWD/app"
	run perf report --stdio -U
	refute_output_contains 0x0
	run perf flame -o -
	assert_output_matches ';\[app\] [0-9]+$'
	refute_output_contains 0x
}

@test "annotate shows a stripped function with the original's instructions and shares" {
	prepare
	instructions() {
		perf annotate --stdio --no-source "$@" | awk '$2 == ":" && $3 ~ /^[0-9a-f]+:$/ { print $1, $3, $4 }'
	}
	instructions --symfs root heavy_loop >expected
	instructions "$HEAVY" >actual
	assert_same_file actual expected

	on_terminal "perf report --no-children -S $HEAVY"
	see "\] $HEAVY"
	press a
	see "$HEAVY.*app"
	see "^ *$(sort -rn expected | awk '{ print $1 ".*" $3; exit }')"
}
