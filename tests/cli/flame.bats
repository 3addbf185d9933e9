#!/usr/bin/env bats
# perf flame. page.bats has the jobs of the page, and tests/programs/drive-page.py says what the steps of `drive` do.

load helpers

FAULTS=(-e page-faults/period=1/u -S "alpha,beta,gamma_ray")

craft() {
	python3 -B "$PROGRAMS/craft-stacks.py" "${1:-perf.data}"
}

# 100 samples: 60 of app, in which parse calls itself, and 40 of two threads named pool.
craft_story() {
	craft "$@" <<-'END'
		1 30 100 app|main|parse|parse|copy
		2 10 100 app|main|parse
		8 20 100 app|main|write|copy
		9 30 101 pool|work|copy
		10 10 102 pool|work
	END
}

# The same program after a change, under another name and with another of the compiler's suffixes.
craft_sequel() {
	craft <<-'END'
		1 10 100 app2|main|parse.isra.0
		2 40 100 app2|main|write|copy
		3 10 100 app2|main|zip
		4 30 101 pool|work|copy
		5 10 102 pool|work
	END
}

# A page that is driven by the steps on stdin.
drive() {
	run "$PROGRAMS/drive-page.py" "${1:-flame.html}" 3>&-
	assert_success
}

# weight PATTERN [FILE]: the sum of the folded stacks that match.
weight() {
	grep -aE -- "$1" "${2:-out.folded}" | awk '{ sum += $NF } END { printf "%.0f\n", sum }'
}

# frames SVG: "TOOLTIP|x|y|width|fill" for each box.
frames() {
	python3 - "$1" <<-'END'
		import sys
		from xml.etree import ElementTree
		for group in ElementTree.parse(sys.argv[1]).iterfind("{*}g"):
		    for box in group.iterfind("{*}rect"):
		        print(group.findtext("{*}title").split("\n")[0], *map(box.get, ("x", "y", "width", "fill")), sep="|")
	END
}

@test "a command is recorded with whole stacks, and perf.data and TMPDIR are left alone" {
	mkdir tmp
	echo mine >perf.data
	TMPDIR=$PWD/tmp perf flame "${FAULTS[@]}" -o out.folded "$(program fault-shares.c -O2 -fomit-frame-pointer)" 300 100
	assert_equal "$(weight '^fault-shares;_start;.*;main;alpha;touch ')" 300
	assert_equal "$(weight ';main;beta;touch ')" 100
	assert_equal "$(wc -l <out.folded) $(cat perf.data) $(echo * tmp/*)" "2 mine out.folded perf.data tmp tmp/*"
}

@test "--keep saves the recording, and a command that fails is drawn and gives its status" {
	run perf flame -e page-faults/period=1/u --keep kept.data sh -c "$(program fault-shares.c) 50; exit 7"
	assert_status 7
	assert_file_matches <(page_names flame.html) '"alpha"'
	perf flame -i kept.data --no-inline -o out.folded
	assert_equal "$(weight ';main;alpha ')" 50
	run -127 perf flame --keep kept.data -o stale.svg ./absent
	assert_output_contains absent
	[ ! -e stale.svg ]
}

@test "-p records a running process until Ctrl-C" {
	background "$(program two-loops.c)" 600000
	wait_until grep -q two-loops "/proc/$PID/comm"
	background perf flame -p "$PID" -F 2000 -e cpu-clock --keep kept.data -o out.folded
	has_samples() { perf script -i kept.data 2>/dev/null | grep heavy_loop >/dev/null; }
	wait_until has_samples
	kill -INT "$PID"
	wait "$PID"
	assert_file_matches out.folded '^two-loops;_start;.*;main;heavy_loop [0-9]+$'
}

@test "folded stacks are those of upstream's script" {
	require_peer 7.2
	perf record -g -e cpu-clock:u -o perf.data "$(program two-loops.c -O0)" 100
	peer 7.2 script --no-inline -F comm,period,ip,sym -S heavy_loop,light_loop -i perf.data | awk -v RS= -F '\n' '{
		split($1, head, " "); split($2, inner, " "); split($3, outer, " ")
		sums[head[1] " " outer[2] ";" inner[2]] += head[2]
	} END { for (stack in sums) printf "%s %.0f\n", stack, sums[stack] }' | sort >expected
	perf flame -S heavy_loop,light_loop -o - | sed -E 's/;(.*;)?([^;]+;[^;]+)$/ \2/' | sort >actual
	assert_same_file actual expected
}

@test "filters select, and recordings merge" {
	craft_story
	assert_equal "$(perf flame -o -)" 'app;main;parse 10000
app;main;parse;parse;copy 30000
app;main;write;copy 20000
pool;work 10000
pool;work;copy 30000'
	assert_equal "$(perf flame -o - -c pool -S copy)" 'pool;work;copy 30000'
	assert_equal "$(perf flame -o - --tid 102 -i perf.data -i perf.data)" 'pool;work 20000'
	assert_equal "$(perf flame -o - --time 1.5,3)" 'app;main;parse 10000'
	assert_equal "$(perf flame -o - --tid 101 --max-stack 1 -i - <perf.data)" 'pool;[cut stack];copy 30000'
	perf flame -c pool
	page_names flame.html >names
	assert_file_matches names '"work"'
	refute_file_matches names '"(parse|app)"'
}

@test "the picture has each frame under its caller, as wide as its share" {
	craft_story
	perf flame -o out.svg
	run frames out.svg
	assert_output_matches '^all \(100.0 µs, 100.00%\)\|10.00\|58\|1179.40\|'
	assert_output_matches '^pool \(40.0 µs, 40.00%\)\|718.00\|75\|471.40\|'
	assert_output_matches '^write \(20.0 µs, 20.00%\)\|482.00\|109\|235.40\|'
	assert_equal "${#lines[@]}" 11
}

@test "a comparison as folded stacks and as a picture" {
	craft_story old.data
	craft_sequel
	assert_equal "$(perf flame --diff old.data -o - | grep -v ^pool)" 'app2;main;parse 10000 10000
app2;main;parse;parse;copy 30000 0
app2;main;write;copy 20000 40000
app2;main;zip 0 10000'
	perf flame --diff old.data -o out.svg
	run frames out.svg
	assert_output_matches "^parse .*, was 40.0 µs, -30.00% of the baseline's total\).*#4f97e8$"
	assert_output_matches '^work .*, \+0.00% .*#e4e4e4$'

	# Twice the cost at the same shares.
	perf flame --diff old.data -i old.data -i old.data -o out.svg
	perf flame --diff old.data -i old.data -i old.data --shares -o shares.svg
	assert_equal "$(frames out.svg | grep -c '#e4e4e4$') $(frames shares.svg | grep -vc '+0.00 points).*#e4e4e4$')" '0 0'
	assert_file_matches out.svg 'all \(200.0 µs, 100.00%, was 100.0 µs, \+100.00% '
}

@test "names stay text in every form" {
	craft <<-'END'
		1 1 100 # a;b|</script><script>alert(1)</script><!--|"it's" &amp; {{main}}|\xff\x1b[2J\x0a計算|load 12
	END
	assert_equal "$(perf flame -o -)" \
		'\x23 a\x3bb;</script><script>alert(1)</script><!--;"it'\''s" &amp\x3b {{main}};\xff\x1b[2J\x0a計算;load\x2012 1000'
	names='# a;b
</script><script>alert(1)</script><!--
"it'\''s" &amp; {{main}}
\xff\x1b[2J\x0a計算
load 12'
	perf flame -o out.svg
	assert_equal "$(frames out.svg | sed '1d; s/ (1.0 µs.*//')" "$names"
	require_command chromium
	perf flame
	drive < <(printf 'point 0.5 %s\n' 1 2 3 4 5 && echo 'text "h1, #functions tbody tr:first-child .name"')
	assert_equal "$(cut -d '|' -f 1 <<<"$output")" "$names"$'\n# a;b\nload 12'
}

@test "running and waiting share one picture and one unit" {
	require_root
	perf flame --off-cpu --keep perf.data -o out.folded "$(program waiter.c)" >slept
	assert_between "$(weight ';main;nap;.*;\[off-cpu\] ')" 895000000 "$(cat slept)"
	perf script -F event,period | awk '{ sums[$2] += $1 } END { printf "%.0f %.0f\n", sums["cpu-clock:"], sums["offcpu-time:"] }' >sums
	read -r running waiting <sums
	assert_between "$(weight ';main;compute' <(grep -vF -e '[waiting for CPU]' -e '[off-cpu]' out.folded))" 150000000 "$running"
	assert_equal "$(weight .)" $((running + waiting))
	assert_equal "$(weight . <(perf flame --no-off-cpu -o -)) $(weight . <(perf flame -e offcpu-time -o -))" "$running $waiting"
	require_command chromium
	perf flame -S compute,nap
	drive <<-'END'
		colour 0.01 0
		colour 0.99 0
		text "#event option"
		choose #event offcpu-time
		colour 0.01 0
		range 0.5 0.999
		text "#range, #functions tbody tr:first-child td:is(:nth-child(2), .name)"
	END
	assert_equal "${lines[*]:0:6}" 'red blue cpu-clock + waiting cpu-clock offcpu-time blue'

	# A wait counts for the function that blocked, and only as far as it lies in the range.
	assert_equal "${lines[*]:7}" "$(perf report -q --stdio --no-children -g none -S compute,nap -F period,sym --time "${lines[6]}" |
		awk '$1 > most { most = $1; name = $NF } END { printf (most < 1e9 ? "%.1f ms %s" : "%.2f s %s"), most / (most < 1e9 ? 1e6 : 1e9), name }')"
}

@test "next to waits, an event sampled by frequency counts as time, and others are refused" {
	require_root
	perf flame --off-cpu -e page-faults -F 500 --keep perf.data -o out.folded "$(program fault-shares.c)" 5000
	samples=$(perf script -F event | grep -c page-faults)
	assert_equal "$(weight . <(grep -vF -e '[waiting for CPU]' -e '[off-cpu]' out.folded))" $((samples * 2000000))
	perf record --off-cpu -e page-faults/period=1/ -o perf.data sleep 0.3
	run perf flame --off-cpu
	assert_failure
	assert_output_contains 'not sampled by frequency'
}

@test "user, inlined, JIT and cut frames are told apart, and each event can be chosen" {
	require_command chromium
	perf record --call-graph dwarf,8192 -e page-faults/period=1/u -e minor-faults/period=2/u -o perf.data "$(program fault-shares.c)" 400
	perf flame -e minor-faults -S alpha -o out.folded
	assert_between "$(weight alpha)" 390 410
	perf flame -S alpha --max-stack 1
	perf flame -e cpu-clock:u --call-graph fp -S jitted -o jit.html "$(program tiny-jit.c)" map jitted >started
	rm -f "/tmp/perf-$(cut -d ' ' -f 1 started).map"
	drive <<-'END'
		point 0.5 2
		point 0.5 3
		point 0.5 4
		choose #event minor-faults
		text #summary
		open jit.html
		click [value=reversed]
		point 0.5 1
		colour 0.5 1
	END
	assert_output_matches '^\[cut stack\]\|cut stack\|'
	assert_output_matches '^alpha\|user, fault-shares\|Total: 100.00%, 400 '
	assert_output_matches '^touch\|inlined, fault-shares\|'
	assert_output_matches ' of minor-faults.* in (19|20). samples$'
	assert_output_matches '^jitted\|JIT, '
	assert_output_matches '^green$'
}

@test "100,000 distinct stacks give the same files at any --jobs, and a page that works" {
	seq 0 99999 | awk '{ n = sprintf("%05d", $1); gsub(/./, "|f&", n); print 1 + $1 / 1000, 1, 100 + $1 % 3, "app" n }' | craft
	for form in folded svg html; do
		perf flame --jobs 1 -o one.$form
		perf flame --jobs 4 -o four.$form
		assert_same_file four.$form one.$form
	done
	assert_equal "$(wc -l <one.folded)" 100000
	require_command chromium
	drive one.html <<-'END'
		zoom 0.755 3
		point 0.05 6
		click #search
		type f7
		text #matched
		click #reset
		click [value=reversed]
		point 0.35 1
	END
	assert_output_matches '^f[0-9]\|.*\(1 sample\)'
	assert_output_matches '^Matched: 100.00% of the zoom, 40.95% of all$' # 1 - 0.9^5
	assert_output_matches '^f3\|.*Total: 10.00%'
}

@test "beyond two million samples the page has slots of time, and a range still is that of --time" {
	require_command chromium
	awk 'BEGIN { for (i = 0; i < 2001; i++) print 1 + i / 100, 1000, 100, "app|" (i % 2 ? "odd" : "even") }' | craft
	perf flame
	drive <<-'END'
		text #summary => 2.00 s of crafted-event in 2,001,000 samples
		text "[value=chart]:disabled" => By time
		range 0.2 0.5
		text "#summary, #range"
	END
	count=${lines[0]#* in }
	assert_equal "${count//,/}" "$(($(weight . <(perf flame -o - --time "${lines[1]}")) / 1000)) samples"
}

@test "mistakes are explained before the command runs, and cost no file" {
	craft_story
	echo old >flame.html
	while IFS='|' read -r arguments message; do
		read -ra words <<<"$arguments"
		run perf flame "${words[@]}" </dev/null
		assert_failure
		assert_output_contains "$message"
	done <<-'END'
		-o out.png touch ran|.html, .svg and .folded
		-o absent/out.svg touch ran|cannot write absent/out.svg
		--diff absent.data touch ran|cannot read --diff absent.data
		-i perf.data touch ran|Choose one of the two
		--diff perf.data --keep perf.data touch ran|a file of its own
		-F 99|Add a command or -p
		-e cycles|Choose from: crafted-event
		--off-cpu|Record with --off-cpu
		-c nobody|no sample passes the filters
		--time 50,60|Widen --time
		-i absent.data|absent.data
	END
	assert_equal "$(cat flame.html) $(echo *)" 'old flame.html perf.data'
	ln -s /dev/full full.svg
	run perf flame -o full.svg
	assert_failure
	assert_output_contains 'No space left'
}
