#!/usr/bin/env bats
# Every view and format reads one model of a stack, so all give each function the same total.

load helpers
load terminal

# 100 samples, so that a count is a percentage.
craft_story() {
	python3 -B "$PROGRAMS/craft-stacks.py" perf.data <<-'END'
		1 30 100 app|main|parse|parse|copy
		2 10 100 app|main|parse|^hash
		3 20 100 app|...|walk|walk|copy
		4 15 100 app|main|?|emit
		5 25 101 pool|start|hash
		lost 7
	END
}

FUNCTIONS=('[cut stack]' copy emit hash main parse start walk)

# Each of these prints "FUNCTION SHARE" for the functions that the filters leave, to a whole percentage.
chosen() {
	awk -F '\t' '$2 >= 0.5 { printf "%s %.0f\n", $1, $2 }' | grep -E "^($(IFS='|' && echo "${FUNCTIONS[*]//[/\\[}")) " | sort | xargs
}

# From lines of "OUTER;...;INNER WEIGHT".
sum_stacks() {
	awk '{ weight = $NF; all += weight; sub(/ [^ ]*$/, ""); delete seen
		for (i = split($0, names, ";"); i; i--) if (!seen[names[i]]++) total[names[i]] += weight }
		END { for (name in total) print name "\t" 100 * total[name] / all }' | chosen
}

in_report() {
	perf report -q --stdio -g none -s sym -t $'\t' "$@" |
		awk -F '\t' '{ sub(/ \(inlined\)$/, ""); print substr($3, 5) "\t" $1 + 0 }' | chosen
}

in_folded() {
	perf flame -q -o - "$@" | sum_stacks
}

in_page() {
	perf flame -q "$@"
	"$PROGRAMS/drive-page.py" flame.html#inlines=1 <<<"text '#functions tbody tr'" 3>&- |
		awk -F '|' '{ for (i = 1; i <= NF; i++) if ($i ~ /%$/) share = $i + 0; sub(/ \(inlined\)$/, "", $(NF - 1)); print $(NF - 1) "\t" share }' | chosen
}

in_pprof() {
	perf data convert -q --to-pprof profile.pb.gz "$@"
	go tool pprof -symbolize=none -top -nodefraction=0 profile.pb.gz 2>/dev/null |
		awk '$5 ~ /%$/ { share = $5 + 0; $1 = $2 = $3 = $4 = $5 = ""; sub(/^ +/, ""); sub(/ \(.*inline\)$/, ""); print $0 "\t" share }' |
		chosen
}

in_firefox() {
	perf data convert -q --to-firefox profile.json "$@"
	python3 "$PROGRAMS/firefox-stacks.py" profile.json | awk -F '|' '{ gsub(/[^;]*!/, "", $3); print $3, $NF }' | sum_stacks
}

# Sets $output, since it drives a terminal.
in_terminal() {
	local name
	on_terminal "perf report $*"
	see '^Samples: '
	press g
	see '^Flame graph'
	for name in "${FUNCTIONS[@]}"; do
		press / "$name" Enter
		see "% under '${name//[/\\[}'"
		screen | awk -v name="$name" 'NR == 1 { sub(/.*, /, ""); print name "\t" $1 + 0 }'
	done >marked
	output=$(chosen <marked)
}

# agree EXPECTED [OPTION...]: in all but report, whose shares are of all samples unless it is told otherwise.
agree() {
	assert_equal "folded: $(in_folded "${@:2}")" "folded: $1"
	assert_equal "page: $(in_page "${@:2}")" "page: $1"
	assert_equal "pprof: $(in_pprof "${@:2}")" "pprof: $1"
	assert_equal "firefox: $(in_firefox "${@:2}")" "firefox: $1"
	in_terminal "${@:2}"
	assert_equal "terminal: $output" "terminal: $1"
}

@test "report, folded stacks, the page, pprof, Firefox and the terminal's flame graph have the same totals" {
	require_command python3 go chromium tmux
	craft_story
	expected='[cut stack] 20 copy 50 emit 15 hash 35 main 55 parse 40 start 25 walk 20'
	assert_equal "$(in_report)" "$expected"
	agree "$expected"
}

@test "they agree on a real program's inlined functions and cut stacks" {
	require_command python3 go chromium tmux
	perf record -q -e page-faults:u -c 1 --call-graph dwarf,1024 "$(program fault-shares.c)" 300 200
	FUNCTIONS=('[cut stack]' alpha beta touch)
	agree '[cut stack] 100 alpha 60 beta 40 touch 100' -S alpha,beta --max-stack 2
	assert_equal "$(in_report --max-stack 2 | grep -o 'alpha.*')" "$(in_folded --max-stack 2 | grep -o 'alpha.*')"
}

@test "the filters select the same samples in each" {
	require_command python3 go chromium tmux
	craft_story
	expected='[cut stack] 33 copy 83 hash 17 main 67 parse 67 walk 33'
	assert_equal "$(in_report --time 1,3.5)" "$expected"
	agree "$expected" --time 1,3.5 --comms app
	for view in in_folded in_pprof in_firefox; do
		assert_equal "$($view -S hash)" 'hash 100 main 29 parse 29 start 71'
		assert_equal "$($view --tid 101)" 'hash 100 start 100'
	done
	perf data convert -q --to-json samples.json --comms app -S copy
	assert_equal "$(grep -c timestamp samples.json)" 50
}

@test "-U leaves frames without a name out of the stacks" {
	require_command python3
	craft_story
	run perf report --stdio -S emit -g folded,0,caller,count --no-children
	assert_output_matches '^15 main;0x[0-9a-f]+;emit$'
	run perf report --stdio -S emit -g folded,0,caller,count --no-children -U
	assert_output_matches '^15 main;emit$'
	assert_equal "$(perf flame -q -U -S emit -o -)" 'app;main;emit 15000'
	perf data convert -q --to-json samples.json -U -S emit
	assert_equal "$(grep -c '"ip"' samples.json)" 30
}

@test "each file says how many samples were lost, and is as private as the recording" {
	require_command python3 go chromium
	craft_story
	umask 022
	perf flame -q -o flame.svg
	perf flame -q -o flame.folded
	perf flame -q
	for format in pprof firefox json; do
		perf data convert -q "--to-$format" "flame.$format"
	done
	assert_equal "$(stat -c %a flame.* | sort -u)" 600
	notice='The kernel lost 7 samples.'
	grep -qF "$notice" flame.svg
	grep -qF "$notice" flame.firefox
	assert_equal "$(go tool pprof -comments flame.pprof 2>/dev/null)" "$notice"
	assert_equal "$("$PROGRAMS/drive-page.py" flame.html <<<'text #notice' 3>&-)" "$notice"
}

@test "script prints a stack as it was recorded, and marks a cut on request" {
	require_command python3
	craft_story
	assert_equal "$(perf script --time 3,3 -F ip,sym | awk 'NF { print $2 }' | head -n 4 | xargs)" 'copy walk walk copy'
	assert_equal "$(perf script -F ip,sym,cut | grep -c ' 0 \[cut stack\]$')" 20
}

@test "generated code is of one kind, from a jitdump or from inject's files, and a recompiled function is one row" {
	require_command python3 jq
	[[ $(uname -m) =~ ^(x86_64|aarch64)$ ]] || skip "tiny-jit generates only x86-64 and arm64 code"
	perf record -q -k 1 -g -e cpu-clock:u -F 1000 "$(program tiny-jit.c)" dump twice once twice >/dev/null
	perf inject -j -i perf.data -o injected.data
	for file in perf.data injected.data; do
		perf report -q --stdio -g none --no-children -s sym -i $file >rows
		assert_equal "$(grep -c ' twice$' rows)" 1
		assert_between "$(awk '/ twice$/ { a = $1 } / once$/ { b = $1 } END { print a / b }' rows)" 1.6 2.5
		perf flame -q -i $file -o jit.svg
		assert_equal "$(grep -A 1 '<title>once ' jit.svg | grep -o '^JIT' | sort -u)" JIT
		perf data convert -q -i $file --to-firefox jit.json
		assert_equal "$(jq -c '.meta.categories as $all | .shared | . as $tables | [range(.frameTable.length) |
			select($tables.stringArray[$tables.funcTable.name[$tables.frameTable.func[.]]] == "once") |
			$all[$tables.frameTable.category[.]].name] | unique' jit.json)" '["JIT"]'
	done
}

@test "--time takes the part of a wait that lies in it" {
	require_command jq
	perf record -q --off-cpu -g sleep 1 || skip "needs the right to sample the kernel"
	end=$(perf script -G --ns -F time,event,period | awk '/offcpu/ && $2 > 5e7 { end = $1 + 0 } END { printf "%.6f", end }')
	span=$(awk -v end="$end" 'BEGIN { printf "%.6f,%.6f %.6f,%.6f", end - 0.6, end - 0.5, end - 0.4, end - 0.2 }')
	assert_equal "$(perf flame -q -e offcpu-time --time "$span" -o - | awk '{ sum += $NF } END { print sum }')" 300000000
	assert_equal "$(perf script -G -F period --time "$span" | awk '{ sum += $1 } END { print sum }')" 300000000
	run perf report --stdio --time "$span"
	assert_output_matches 'Event count.*: 300000000$'
	perf data convert -q --time "$span" --to-json waits.json
	assert_equal "$(jq '[.samples[].period] | add' waits.json)" 300000000
}
