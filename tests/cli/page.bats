#!/usr/bin/env bats
# The page of perf flame, as people use it. tests/programs/drive-page.py says what the steps do. A browser is slow to
# start, so each goes through all the jobs in one visit.
# shellcheck disable=SC2016 # inner shells expand their scripts

# One test holds some 200 steps.
export BATS_TEST_TIMEOUT=400

load helpers

FAULTS=(-e page-faults/period=1/u --call-graph dwarf)

craft() {
	python3 -B "$PROGRAMS/craft-stacks.py" "$1"
}

# craft_event FILE NAME CONFIG: the same under another software event's name.
craft_event() {
	craft "$1"
	python3 - "$@" <<-'END'
		import pathlib, struct, sys
		path, attr = pathlib.Path(sys.argv[1]), struct.Struct("<IIQ")
		data = path.read_bytes().replace(b"crafted-event", sys.argv[2].encode().ljust(13, b"\0"))
		path.write_bytes(data.replace(attr.pack(1, 128, 0), attr.pack(1, 128, int(sys.argv[3]))))
	END
}

make_crafted_pages() {
	craft story.data <<-'END'
		1 30 100 app|main|parse|parse|copy
		2 10 100 app|main|parse
		8 20 100 app|main|write|copy
		9 30 101 pool|work|copy
		10 10 102 pool|work
	END
	perf flame -q -i story.data -o story.html

	craft names.data <<-'END'
		1 60 100 app|main|Less::operator()
		2 15 100 app|main|operator new
		3 10 100 app|...|std::vector<a_rather_long_name_of_a_type, and_that_of_its_allocator>::operator[]
		4 3 100 app|main|a|b|a|c
		5 12 100 app|main|?
		lost 7
	END
	perf flame -q -i names.data -o names.html

	{
		echo '1 9999 100 app|main|wide'
		echo "2 1 100 app|main|$(seq -s '|' -f 'level%g' 80)|needle"
	} | craft deep.data
	perf flame -q -i deep.data -o deep.html
	seq 20000 | awk '{ printf "%.6f 1 100 app|%s|work\n", 1 + $1 / 1e6, $1 % 50 == 25 ? "..." : "main" }' | craft dense.data
	perf flame -q -i dense.data -o dense.html

	# parse takes 50% longer, and its share falls.
	craft old.data <<<$'1 80 100 app|main|parse\n2 10 100 app|main|write\n3 10 100 app|main|gone'
	craft new.data <<<$'1 120 100 app|main|parse\n2 280 100 app|main|write'
	perf flame -q --diff old.data -i new.data -o diff.html
	perf flame -q --diff old.data -i new.data --shares -o shares.html

	# Ten microseconds, a sample or a wait in each.
	craft running.data <<-END
		$(printf '1.00000%d0001 1 100 app|main|parse\n' 1 2)
		$(printf '1.00000%d0001 1 100 app|main|write\n' 3 4)
		$(printf '1.00000%d0001 1 101 pool|work\n' 1 2 3)
	END
	craft_event waits.data offcpu-time 0 <<-END
		$(printf '1.00000%d0001 1 100 app|main|nap\n' 5 6 7 8)
		$(printf '1.0000%02d0001 1 100 app|main|nap|[waiting for CPU]\n' 9 10)
	END
	perf flame -q -i running.data -i waits.data -o waits.html
	craft ties.data <<<$'1 29 100 app|most\n2 3 100 app|rest'
	perf flame -q -i ties.data -o ties.html
	craft_event locks.data lock-wait 3 <<<$'1 30 100 app|main|lookup\n2 10 100 app|main|insert'
	perf flame -q -i locks.data -o locks.html
}

make_real_pages() {
	local faults
	faults=$(program fault-shares.c)
	perf record -q "${FAULTS[@]}" -o faults.data sh -c 'exec "$0" 300 100' "$faults"
	perf flame -q -i faults.data -S alpha,beta -o faults.html
	perf flame -q -i faults.data -S alpha,beta --source -o source.html
	perf flame -q -i faults.data -o exec.html
	cp "$(program fault-shares.c -s -DSHIFTED)" stripped
	perf flame -q "${FAULTS[@]}" --keep stripped.data -d stripped -o stripped.html ./stripped 300 100
	perf flame -q -e cpu-clock:u --keep pool.data -o pool.html "$(program thread-pool.cc -O2)"
	perf flame -q -e cpu-clock:u --call-graph fp -S jitted -o jit.html "$(program tiny-jit.c)" map jitted >started
	rm -f "/tmp/perf-$(cut -d ' ' -f 1 started).map"
	perf flame -q --source -o python.html /usr/bin/python3 "$PROGRAMS/planted.py" 0.3 shares
	TMPDIR=$PWD perf flame -q --heap=1 --keep heap.data -o heap.html "$(program known-heap.c)" phases >/dev/null
}

setup_file() {
	common_setup
	[ -x /usr/bin/python3 ] || skip "needs Debian's python3"
	export PAGES=$PWD
	make_crafted_pages
	make_real_pages
}

ROWS='text "#functions tbody td:is(.share, .name)"'

graph_and_table() {
	cat <<-END
		text #summary => 100.0 µs of crafted-event in 100 samples
		$ROWS => 80.00% / 80.00% / copy / 10.00% / 40.00% / parse / 10.00% / 40.00% / work / 0.00% / 60.00% / main / *
		point 0.1 3 => parse|kernel*|Total: 40.00%, 40.0 µs (40 samples)|Self: 10.00%, 10.0 µs
		# The second click would hit another frame.
		zoom 0.5 3 2
		text "#chips button" => Zoom: write
		click [value=flames]
		point 0.1 -5 => copy|*|Total: 20.00%*
		click [value=reversed]
		point 0.1 1 => copy|*|Total: 20.00%*
		key Escape
		point 0.1 1 => copy|*|Total: 80.00%*
		zoom 0.1 2
		click "#view button"
		point 0.9 4 => parse|*|Total: 30.00%*
		click #reset
		click "#functions th:nth-child(3) button"
		text "#functions tr:nth-child(2) .name" => main
		click "#functions th:nth-child(3) button"
		click "#functions tbody tr"
		text "#functions .picked .name, #matched" => Matched: 20.00% of all / write
		text "#thread option" => All threads / All named pool (2 threads) / app 100 (3 threads) / *app 100 / *pool 100/101 / *pool 100/102
		choose #thread "All named pool"
		range 0.05 0.82
		text #empty => No samples in this selection.
		open ties.html
		text "#functions td:first-child" => 90.62% / 9.38%
		open deep.html
		click "#functions tr:nth-child(2) td.name"
		text #subject => needle
		marked => True
	END
}

address() {
	cat <<-END
		open story.html
		choose #thread "app 100 ("
		choose #thread "pool 100/102"
		go -2
		text #thread => All threads
		go 2
		text "#thread, #summary" => 10.0 µs of crafted-event in 10 samples / *pool 100/102
		go -2
		zoom 0.1 3
		click #range
		type 1,8.5
		key Enter
		click #search
		type copy
		click #fold
		reload
		text "#summary, #search, #range" => 60.0 µs of crafted-event in 60 samples / copy / 1,8.5
		share
		point 0.1 4 => copy|*|Total: 50.00%*
		text #matched => Matched: 75.00% of the zoom, 83.33% of the selection
		open story.html#view=x&zoom=..zz&range=9,1&window=5,5&thread=t7&sort=99&tab=%00&pick=0&hide=1&event=2&frames=x
		text #summary => 100.0 µs of crafted-event in 100 samples
		key /
		type wri
		go -1
		text "#search, #functions tr:first-child td.name" =>  / copy
	END
}

search_and_notices() {
	cat <<-END
		open names.html
		text #notice => The kernel lost 7 samples.
		text #quality => 10.00% is in stacks that lack their outer frames*12.00% is in code without symbols*
		text "#functions tbody tr:last-child :is(.name, td:first-child)" => 12.00% / [unknown] (code without symbols)
		key /
		type "[cut stack]"
		text #matched => Matched: 10.00% of all
		key Escape
		type "operator()"
		text #matched => Matched: 60.00% of all
		click #pattern
		text #matched => Matched: 85.00% of all
		click #search
		type (
		text #matched => The pattern is incomplete.
		click #pattern
		key Escape /
		type "std::vector<..>::operator[]"
		text #matched => Matched: 10.00% of all
		open names.html#fold=1
		point 0.835 4 => c|*|Total: 3.00%*
	END
}

keyboard() {
	cat <<-END
		open story.html
		tab_to #tracks
		key ArrowDown Enter
		text #summary => 60.0 µs of crafted-event in 60 samples
		key Shift ArrowRight ArrowRight ArrowRight ArrowRight ArrowRight ArrowRight ArrowRight
		text #summary => 40.0 µs of crafted-event in 40 samples
		key .
		text "#summary, #range" => 20.0 µs of crafted-event in 20 samples / 8,8
		key Escape Escape
		tab_to #graph
		key ArrowDown ArrowDown ArrowDown ArrowRight
		text #tooltip => write|*
		key Enter
		text "#chips button" => Zoom: write
		key Backspace
		text "#chips button" => Zoom: main
		tab_to "#functions tr"
		key ArrowDown Enter
		text "#details :is(.share, .name)" => Total % / Called by / 40.00% / main / 30.00% / parse / Total % / Calls / 30.00% / copy / 30.00% / parse
		key f
		text #summary => 40.0 µs of crafted-event in 40 samples
		point 0.5 1 => parse|*|Total: 100.00%*
	END
}

comparison() {
	cat <<-END
		open diff.html
		text #summary => crafted-event: 100.0 µs in the baseline → 400.0 µs (+300.00%)
		colour 0.1 3 => red
		point 0.1 3 => parse|*|Cost: 80.0 µs → 120.0 µs, +50.00% (+40.00% of the baseline's total)|Share: 80.00% → 30.00%, −50.00 points
		text "#functions tr:nth-child(2) td:nth-child(-n+3)" => +40.00% / 80.0 µs / 120.0 µs
		click [value=old]
		colour 0.05 3 => blue
		point 0.05 3 => gone|*|Cost: 10.0 µs → 0.0 ms*
		click [value=share]
		colour 0.5 3 => blue
		open shares.html
		colour 0.1 3 => blue
	END
}

timeline() {
	cat <<-END
		open waits.html
		text #summary => 7.0 µs running in 7 samples · 6.0 µs waiting in 6 waits
		lane_colour 0.15 1 => red
		lane_colour 0.55 1 => blue
		lane_colour 0.95 1 => purple
		lane_colour 0.15 2 => red
		lane_colour 0.55 2 => grey
		point_lane 0.55 1 => app 100|*|Blocked: 1.0 µs|  nap|  main
		point_lane 0.95 1 => *Waiting for a CPU: 1.0 µs*
		click [value=chart]
		point 0.1 3 => parse|*(2 samples)*
		point 0.3 3 => write|*(2 samples)*
		point 0.7 3 => nap|*waiting: 6.0 µs*
		zoom 0.3 3
		text #summary => 2.0 µs running in 2 samples
		click #reset
		click #range
		type 1.0000045,1.000006
		key Enter
		text #summary => 1.5 µs waiting in 2 waits
		click #closer
		lane_colour 0.1 1 => blue
		click #reset
		wheel 0.99 1 -100 Control
		lane_colour 0.2 1 => blue
		click #reset
		lane name 2
		text #summary => 3.0 µs running in 3 samples
		lane 0.35 1
		text "#summary, #range" => 1.0 µs running in 1 sample / 1.000004,1.000004
		open dense.html#view=chart
		point 0.5 2 => main|*|Total: 98.00%, 19.6 ms (19,600 samples)*
		open locks.html
		text #summary => 40.0 µs of lock-wait in 40 waits
		colour 0.5 3 => blue
	END
}

real_code() {
	local touch call
	touch=$(grep -n 'pages\[i \* page_size\] = value' "$PROGRAMS/fault-shares.c" | cut -d : -f 1)
	call=$(grep -n 'touch(pages, count, 1)' "$PROGRAMS/fault-shares.c" | cut -d : -f 1)
	cat <<-END
		open faults.html
		$ROWS => 75.00% / 75.00% / alpha / 25.00% / 25.00% / beta / 0.00% / *
		click [value=lines]
		text "#details :is(tbody tr, p)" => 75.00%|75.00%|$call| / The page holds no source text*
		click [value=code]
		text "#details tr:has(.share:not(:empty)):has(td)" => 75.00%|75.00%|*|*mov*|fault-shares.c:$touch
		click #inlines
		$ROWS => 100.00% / 100.00% / touch (inlined) / *
		click #inlines
		click #hide
		text "#chips button" => Hidden: fault-shares
		$ROWS => 100.00% / 100.00% / __libc_start_call_main / *
		open source.html#tab=lines&inlines=1
		text "#details tr:has(.share:not(:empty)):has(td)" => 100.00%|100.00%|$touch|*pages[i * page_size] = value;
		open exec.html
		text "#thread option" => All threads / fault-shares *
		point_lane 0.5 0 => fault-shares *, named sh → fault-shares*
		open python.html#tab=lines&search=spin
		text "#functions tbody .name" => spin*
		text "#details tr:has(.share:not(:empty)) td.code" => *# the hot line*
		frames Native
		text "#search, #counted, #frames" => spin / Native frames / *
		open python.html#frames=native&search=_PyEval_EvalFrameDefault
		text "#functions tr:first-child td.name" => _PyEval_EvalFrameDefault
		# Samples of the interpreter's start have no Python function to give their time to.
		open python.html#frames=language&search=spin
		click #focus
		click #search
		key Backspace Backspace Backspace Backspace
		type _PyEval_EvalFrameDefault
		text #counted => 0 functions
		open jit.html
		text "#frames option" => Mixed frames / Language frames
		open jit.html#frames=language
		point 0.5 2 => jitted|JIT, *
		colour 0.5 2 => green
		window 640 700
		fits "#functions td.name" => True
		text "#functions td.name" => jitted
		click [value=calls]
		fits "#details td.name" => True
		window 1440 900
	END
}

# These print what is then compared with perf report.
as_report() {
	cat <<-'END'
		open pool.html
		text "#functions tbody tr:nth-child(-n+12) td:first-child"
		range 0.3 0.6
		text "#summary, #range"
		open stripped.html
		text "#functions tbody tr:nth-child(-n+2) td:is(:first-child, .name)"
		open heap.html
		text #summary => * MiB of heap-allocated in *
		text "#thread option" => All threads / known-heap *
		tab_to #tracks
		key .
		text "#summary, #range"
	END
}

# report FILE OPTION...: its rows.
report() {
	perf report -q --stdio --no-children -g none -s dso,sym -i "$@" | grep .
}

all_jobs() {
	local shares
	cd "$PAGES" || return
	run "$PROGRAMS/drive-page.py" story.html "$1" 3>&- < <(
		graph_and_table && address && search_and_notices && keyboard && comparison && timeline && real_code && as_report
	)
	assert_success
	assert_equal "${lines[*]:0:12}" "$(report pool.data | awk '$2 != "[unknown]" && ++rows <= 12 { print $1 }' | xargs)"
	assert_equal "$(cut -d ' ' -f 6 <<<"${lines[12]//,/}")" "$(perf script -G -F tid -i pool.data --time "${lines[13]}" | wc -l)"
	shares=$(report stripped.data -d stripped -s sym --percentage relative |
		awk 'NR <= 2 { sub(/^0x0*/, "stripped+0x", $NF); print $1, $NF }' | xargs)
	assert_equal "${lines[*]:14:4}" "$shares"
	assert_output_matches '^stripped\+0x[0-9a-f]+$'
	assert_between "${lines[18]%% *}" 48.6 48.7 # 51 MB
	assert_equal "${lines[18]% at *}" "$(perf flame -i heap.data -e heap-live --time "${lines[19]}" -o - |
		awk '{ sum += $NF } END { printf "%.1f MiB in use", sum / 2^20 }')"
}

@test "every job, in Chromium" {
	require_command chromium
	all_jobs chromium
}

@test "every job, in Firefox" {
	require_command firefox-esr
	all_jobs firefox
}

@test "the page holds source text only with --source, and no path" {
	page_names "$PAGES/source.html" >with
	page_names "$PAGES/faults.html" >without
	assert_file_matches with 'touch\(pages, count, 1\)'
	refute_file_matches with 'Takes an exact number'
	assert_file_matches without '"fault-shares.c"'
	refute_file_matches without "touch\\(pages|$PROGRAMS|$RUN_DIR|$(hostname)"
}

@test "--open hands the whole file to the browser, whatever its name, and does not wait for it" {
	name='-a $(touch ran) "b".html'
	printf '#!/bin/sh\necho $$ >pid; cp "$2" "$1"; exec sleep 60\n' >browser
	chmod +x browser
	BROWSER="absent:$PWD/browser seen '%s'" perf flame -i "$PAGES/story.data" -o "./$name" --open 3>&-
	wait_until cmp -s seen "./$name"
	kill "$(cat pid)"
	[ ! -e ran ]

	mkdir bin
	printf '#!/bin/sh\necho "$@" >opened\n' >bin/xdg-open
	chmod +x bin/xdg-open
	env -u BROWSER DISPLAY=:77 PATH="$PWD/bin:$PATH" perf flame -i "$PAGES/story.data" --open
	wait_until grep -qx "$PWD/flame.html" opened
}

@test "under sudo, --open shows the page as the user, who then owns it" {
	require_root
	folder=$(mktemp -d "$BATS_RUN_TMPDIR/open.XXXXXX")
	chmod 1777 "$folder"
	SUDO_UID=65534 BROWSER="cp %s $folder/seen" perf flame -i "$PAGES/story.data" -o "$folder/flame.html" --open
	wait_until cmp -s "$folder/seen" "$folder/flame.html"
	assert_equal "$(stat -c '%u %a' "$folder"/{seen,flame.html} | xargs)" '65534 600 65534 600'
}

@test "the page's options are refused where they mean nothing, before the command runs" {
	cp "$PAGES/story.data" .
	while IFS='|' read -r arguments message; do
		read -ra words <<<"$arguments"
		run env -u BROWSER -u DISPLAY -u WAYLAND_DISPLAY perf flame "${words[@]}" touch ran </dev/null
		assert_failure
		assert_output_contains "$message"
	done <<-'END'
		--open|--open needs a desktop
		--open -o -|.html or .svg
		--source -o out.svg|--source is for the page
		--source --diff story.data|no source lines
		--shares|Add --diff
	END
	assert_equal "$(echo *)" story.data
}
