#!/usr/bin/env bats
# The browser of report, by keys and screen contents. known-calls.c has the stacks and their counts.

load helpers
load terminal

setup_file() {
	common_setup
	perf record -q --call-graph fp -e mem:counter:w -o calls.data "$(program known-calls.c -O0)" >threads
	perf record -q -e mem:counter:w -o names.data "$(program odd-names.c -O0 -g0)"
}

setup() {
	common_setup
	cp "$BATS_FILE_TMPDIR/work/calls.data" perf.data
}

browse() {
	on_terminal "perf report $*"
	see '^Samples: '
}

search() {
	press / "$1" Enter
	see ", Search: $1,"
}

@test "the browser is the default on a terminal, and q gives the terminal back" {
	on_terminal 'stty -g >before; echo earlier; perf report; stty -g >after'
	see "^Samples: 1000 +of event 'mem:counter:w'"
	see '^  Children +Self +Command +Shared Object +Symbol'
	see '^\+ +41\.00% +41\.00% +alpha +known-calls +\[\.\] leaf'
	press q
	see '^ended with 0'
	shows '^earlier'
	hides Children
	assert_same_file after before
}

@test "text is the default elsewhere, and for the options that only text has" {
	on_terminal 'perf --no-pager report --header -g none; perf --no-pager report --stdio -g none -s tgid; TERM=nonesuch perf --no-pager report -q -g none -s host'
	see '^ended with 0'
	run perf report --tui
	assert_failure
	assert_output_contains 'needs a terminal'
	on_terminal 'perf report --tui -t ,'
	see '^Error: -t is for text'
	see '^ended with 1'
}

@test "Enter, +, e, E and C fold call graphs" {
	browse -s sym --children
	see_selected '100\.00%.*thread_main'
	search run_beta
	press Enter
	see '^   - 49\.00% run_beta'
	see '^      \+ 45\.00% recurse'
	see '^      \+ 4\.00% wrapper'
	press Down Down e
	see '^         - 30\.00% recurse'
	see '^           leaf'
	press +
	see_no leaf
	press C
	see_no wrapper
	press E
	see '^        folded_in \(inlined\)'
}

@test "v flips callers and callees, and s changes the sort, without the file" {
	browse -s sym
	rm perf.data
	search leaf
	press v E
	see '^      - 40\.00% outer'
	see '^      - 30\.00% recurse'
	see '^      - 1\.00% rare'
	press C Escape
	see_no Search
	press s C-u pid Enter
	see "^\+ +51\.00% +51\.00% +$(awk '$1 == "alpha" { print $3 }' "$BATS_FILE_TMPDIR/work/threads"):alpha"
	press s C-u self,sym Enter
	see_selected '71\.00% +71\.00% +\[\.\] leaf'
	press s C-u srcline Enter
	see 'Start again with --sort \+srcline'
	press s C-u nonsense Enter
	see "'nonsense'"
	shows '\[\.\] leaf'
}

@test "d, t and T zoom in, Esc zooms out, and F changes what percentages are of" {
	browse --no-children
	press Down t
	see ", Thread: beta\($(awk '$1 == "beta" { print $3 }' "$BATS_FILE_TMPDIR/work/threads")\),"
	hides alpha
	shows '^\+ +30\.00% +beta .* leaf'
	press F d
	see 'Thread: beta.*, DSO: known-calls'
	shows '^\+ +61\.22% +beta .* leaf'
	press Escape
	see_no DSO:
	shows Thread:
	press Escape
	see ' alpha '
	press Home m T
	see ', Command: alpha,'
	hides beta
	press k
	see 'No row matches'
	press Escape
	see leaf
	press L 15 Enter
	see_no ' rare'
	shows '19\.61%.* outer'
}

@test "x shows a function between its callers and callees" {
	browse -s sym
	search recurse
	press x
	see '^Callers and callees of recurse'
	assert_equal "$(screen | sed -n '3,7p' | tr -s ' ' | sort)" "$(sort <<-END
		 45.00% 100.00% caller recurse known-calls
		 45.00% 100.00% caller run_beta known-calls
		 45.00% 100.00% recurse known-calls (self 15.00%)
		 45.00% 100.00% callee recurse known-calls
		 30.00% 66.67% callee leaf known-calls
	END
	)"
	press End Enter
	see '^Callers and callees of leaf'
	see '40\.00% +56\.34% +caller +outer'
	press Escape
	see '^Callers and callees of recurse'
	press q
	see '^Samples: '
}

# The column at which a frame begins, in the flame graph.
column_of() {
	screen | sed 's/▏/|/g' | awk -v name="|$1" 'index($0, name) { print index($0, name) - 1; exit }'
}

@test "the flame graph gives each frame its share of the width, and zooms" {
	browse
	press g
	see '^Flame graph'
	assert_equal "$(column_of alpha) $(column_of beta) $(column_of wra)" '0 51 96'
	press Down Right Down Down
	see '^49\.00% \(self 0\.00%, 490 samples\) +run_beta'
	press Enter
	see_no alpha
	assert_equal "$(column_of run_beta) $(column_of wrapper)" '0 92'
	press / leaf Enter
	see "71\.00% under 'leaf'"
	press Escape
	see run_alpha
	press x
	see '^Callers and callees of run_beta'
}

@test "Tab goes through the events" {
	perf record -q -e mem:counter:w,page-faults/period=1/ -o perf.data "$(program known-calls.c -O0)" >/dev/null
	browse
	shows "of event 'mem:counter:w'"
	press Tab
	see "of event 'page-faults"
	press Tab
	see "of event 'mem:counter:w'"
	press BTab
	see "of event 'page-faults"
}

@test "H and ui.show-headers, ?, i, and P" {
	browse -s sym
	press H
	see_no Children
	press '?'
	see 'Flame graph'
	press End
	see 'Ctrl-C +Quit'
	press Escape
	see_no Ctrl-C
	press i
	see "hostname : $(uname -n)"
	press Escape
	see_no hostname
	echo mine >perf.hist.0
	search rare
	press e P
	see 'Wrote perf.hist.1'
	assert_equal "$(cat perf.hist.0)" mine
	assert_equal "$(tr -s ' ' <perf.hist.1)" $' Children Self Symbol \n- 1.00% 0.00% [.] rare\n - 1.00% rare\n leaf'

	perf config ui.show-headers=false
	browse
	see leaf
	hides Children
}

@test "long names are shortened, wide ones keep the columns, and control characters stay text" {
	WIDTH=220 browse -i "$BATS_FILE_TMPDIR/work/names.data" -s sym,comm
	terminal pipe-pane -t "$SCREEN" "cat >$PWD/bytes"
	see '^ +50\.00% +\[\.\] shelf::cupboard<std::vector<\.\.> >::count'
	press w C-l
	see 'std::allocator<std::pair<first_member, second_member> > > >::count +x\\x1b\[31my'
	shows '\[\.\] a\\x1b\]0;owned\\x07\\x1b\[2Jb'

	# Four wide characters take eight columns.
	assert_equal "$(screen | sed 's/計算する/12345678/' | awk '/%/ { print index($0, "x\\x1b") }' | uniq | wc -l)" 1
	press End n
	see '^ .*in /.*odd-names'
	press q g
	see '^Flame graph'
	wait_until grep -aq Flame bytes
	refute_file_matches bytes $'\e\\]0|\a'
}

@test "-w, sideways scrolling and resizing" {
	browse -w 0,0,3,5
	see '^\+ +41\.00% +41\.00% +alp  known  \[\.\] leaf'
	press Right
	see '^.00%  alp  known  \[\.\] leaf'
	press Left End
	see_selected '1\.00%.*rare'
	terminal resize-window -t "$SCREEN" -x 60 -y 6
	see_no thread_main
	see_selected rare
	press PPage PPage PPage PPage PPage
	see_selected '41\.00%'
	terminal resize-window -t "$SCREEN" -x 2 -y 2
	press x '?' q q g Down '?' q q
	terminal resize-window -t "$SCREEN" -x 100 -y 30
	see rare
	assert_equal "$(screen | tail -n 1 | cut -c 1-6)" '? keys'
}

@test "percentages are coloured, unless NO_COLOR is set" {
	browse --no-children
	see wrapper
	screen -e >styled
	assert_file_matches styled $'\e\\[31m *30\\.00%'
	assert_file_matches styled $'\e\\[32m *4\\.00%'
	on_terminal 'NO_COLOR=1 perf report --no-children'
	see wrapper
	screen -e >styled
	refute_file_matches styled $'\e\\[([0-9]+;)*[34][0-7]m'
	see_selected '41\.00%'
}

@test "any of 100,000 rows can be reached, unfolded or not" {
	awk 'BEGIN { for (i = 0; i < 100000; i++) printf ".type f%06d,@function\nf%06d: ret\n.size f%06d,1\n", i, i, i }' >many.s
	gcc -shared -nostdlib many.s -o many.so
	nm many.so | awk '$3 ~ /^f/ { print "0x" $1 }' | sample_at "$PWD/many.so" >perf.data
	browse -s sym
	press E End
	see_selected '^ +0\.00% f000000'
	press C / f05432 Enter
	see f054329
	assert_equal "$(screen | grep -c '\[\.\] f')" 10
}

@test "--hierarchy nests the rows, and each level folds" {
	browse -H -s comm,dso,sym
	see '^  Overhead  Command / Shared Object / Symbol'
	see_selected '^\+ +51\.00% +alpha'
	see '^\+ +49\.00% +beta'
	hides known-calls
	press Down Enter
	see '^   \+ +49\.00% +known-calls'
	press Down Enter
	see '^      \+ +30\.00% +\[\.\] leaf'
	hides outer
	press Down Enter
	see '^         - 30\.00% leaf'
	press a
	see '^leaf +in known-calls'
	press q C
	see_selected '^\+ +49\.00% +beta'
	see_no leaf
	press Up a
	see 'This line is not one function'
	press E
	see '^      - +41\.00% +\[\.\] leaf'
	search leaf
	see '^- +41\.00% +alpha'
	press Escape L 50 Enter
	see_no beta
	see '^   - +51\.00% +known-calls'
	press s C-u sym,comm Enter
	see '^- +71\.00% +\[\.\] leaf'

	browse -H -s comm,sym -g none
	press e
	see '^     +41\.00% +\[\.\] leaf'
	press Down T
	see ', Command: alpha'
	hides beta
}

@test "annotate's options style the browser's annotations" {
	browse -s sym --no-source --asm-raw -M intel --percent-type global-hits
	press a
	see '^leaf +in known-calls.*global hits'
	[ "$(uname -m)" != x86_64 ] || see '55 +push +rbp'
	hides 'WRITE\(times\)'
	run perf report --stdio --asm-raw
	assert_output_contains '--asm-raw has no effect in text'
}
