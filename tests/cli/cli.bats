#!/usr/bin/env bats
# What all commands share: usage, help, config, and the terminal.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers
load terminal
load recordings

MANUAL=$SOURCE_ROOT/Documentation

# The options that the terms of a page's lists name.
documented_options() {
	grep '::$' "$1" | tr -d '`' | grep -oE -- '(^|, )--?[A-Za-z][-_A-Za-z0-9]*' | sed 's/^, //' | sort -u
}

@test "an unknown option gives the usage and 129, in every command" {
	for command in '' $(perf --list-cmds); do
		run --separate-stderr perf ${command:+"$command"} --no-such-option
		assert_status 129
		assert_output ''
		assert_stderr_contains "unknown option '--no-such-option'"
		assert_stderr_contains "Usage: perf $command"
	done
	run perf report --sort
	assert_status 129
	assert_output_contains '--sort needs a value'
}

@test "a mistyped command, option or topic gets a suggestion" {
	run perf reprot
	assert_status 1
	assert_output_contains "Did you mean 'report'?"
	run perf report --chlidren
	assert_output_contains "Did you mean '--children'?"
	run perf help evnets
	assert_status 1
	assert_output_contains "Did you mean 'events'?"
	run perf --debug ordered-event=2 version
	assert_status 129
	assert_output_contains ordered-events
}

@test "a command or benchmark of upstream's that this perf lacks is refused in one line, with the nearest way" {
	while IFS='|' read -r words way; do
		# shellcheck disable=SC2086 # a word list
		run perf $words
		assert_failure
		assert_equal "${#lines[@]}" 1
		assert_output_contains "this perf lacks"
		assert_output_contains "$way"
	done <<-'END'
		iostat list|perf stat -a -e
		test 1|perf check system
		daemon start|--switch-output
		kvm --guestmount /tmp report|--guestkallsyms
		kvm report --guestmount=/tmp|--guestkallsyms
		bench numa mem|bench mem memcpy
		bench numa|bench mem memcpy
		bench futex lock-pi -r 1|bench futex wake
		bench uprobe empty|ftrace latency
	END
}

@test "help lists the commands and topics, and shows their pages" {
	run perf help
	assert_success
	assert_output_matches '^ Topics:.* events'
	overview=$output
	assert_equal "$(perf --help)" "$overview"
	for command in $(perf --list-cmds); do
		grep -q "^    $command  " <<<"$overview"
	done
	run perf
	assert_status 1
	assert_output "$overview"

	run perf help report
	assert_output_contains 'perf-report - '
	refute_output_matches '::$|^=|^----$'
	assert_equal "$(perf report --help)" "$output"
	run perf report --stdio -h
	assert_status 129
	assert_output_matches '^ +-s, --sort <key,...> +what makes a row'
}

@test "version, with and without the build options" {
	version="perf version 7.2.0-fastperf-$(sed -n 's/^VERSION := //p' "$SOURCE_ROOT/Makefile")"
	assert_equal "$(perf version)" "$version"
	assert_equal "$(perf --version)" "$version"
	run perf version --build-options
	assert_output_matches '^ +zstd: \[ on  \]'
	assert_equal "$(perf -vv)" "$output"
}

@test "every command has a manual page with exactly its options" {
	sed -n '/^== OPTIONS OF READERS/,/^== TABLES/p' "$MANUAL/perf.adoc" >readers.adoc
	documented_options readers.adoc >shared
	assert_equal "$(perf report --list-opts | grep -Fxf shared | sort)" "$(cat shared)"
	for command in $(perf --list-cmds); do
		echo "perf-$command.adoc"
		assert_file_matches "$MANUAL/perf-$command.adoc" "^perf-$command - "
		perf "$command" --list-opts | sort -u >options
		# A flag's opposite may have an entry too.
		assert_equal "$({ documented_options "$MANUAL/perf-$command.adoc" && grep -Fxf options shared; } | sort -u |
			grep -vFxf <(sed 's/^--/--no-/;t;d' options | grep -vFxf options))" \
			"$(cat options)"
	done
	assert_equal "$(documented_options "$MANUAL/perf.adoc" | grep -vFxf shared)" \
		"$(perf help | grep -oE -- '^ {4,8}(-[a-z], )?--[-a-z]+' | grep -oE -- '-[-a-z]+' | sort)"
}

@test "the manual names every config variable that the code reads" {
	grep -rhE 'config__get|configured_off|^\s\{ "[a-z]+\.[-a-z_]+", "|"call-graph\.' --include='*.c' \
		"$SOURCE_ROOT"/{*.c,util,ui} | grep -oE '"[-a-z]+\.[-a-z_]+"' | tr -d '"' | sort -u >variables
	sed -n '/^== VARIABLES/,$s/::$//p' "$MANUAL/perf-config.adoc" | tr -s ', ' '\n' | sort >documented
	assert_same_file documented variables
}

@test "asciidoctor accepts every page" {
	require_command asciidoctor
	run asciidoctor --failure-level WARN -b manpage -D man "$MANUAL"/perf*.adoc
	assert_success
	assert_output ''
	assert_file_matches man/perf-report.1 'percent.-limit'
}

@test "config stores variables in ~/.perfconfig, or in the file that PERF_CONFIG names" {
	printf '# mine\n[report]\n\tchildren = true\n' >~/.perfconfig
	perf config report.children=false 'core.pager=less -N # x'
	assert_equal "$(perf config --user --list)" $'report.children=false\ncore.pager=less -N # x'
	assert_equal "$(perf config core.pager no.such)" 'core.pager=less -N # x'
	assert_file_matches ~/.perfconfig '^# mine$'

	craft perf.data plain
	export PERF_CONFIG=$PWD/other
	perf config report.sort_order=comm
	assert_equal "$(perf config)" report.sort_order=comm
	assert_equal "$(perf report -q | squeeze)" '100.00% demo'
	refute_file_matches ~/.perfconfig sort_order
}

@test "a bad config names its line or its variable" {
	craft perf.data plain
	printf '[report]\nno good\n' >~/.perfconfig
	run perf report
	assert_failure
	assert_output_contains '.perfconfig, line 2'
	for setting in report.percent-limit=lots report.queue-size=big call-graph.order=sideways; do
		rm ~/.perfconfig
		perf config $setting
		run perf report
		assert_failure
		assert_output_contains "${setting%=*}"
	done
}

@test "the pager runs on a terminal only" {
	craft perf.data plain
	export PAGER='sed s/^/third:/'
	run perf report
	refute_output_contains third:

	on_terminal 'perf config tui.report=false; perf report -q; perf config core.pager="sed s/^/second:/"; perf report -q
		PERF_PAGER="sed s/^/first:/" perf report -q; perf --no-pager report -q -F samples,comm'
	wait_until shows 'ended with 0'
	assert_equal "$(screen | awk '/0x0*10$|demo$/ { print $1 }' | xargs)" 'third: second: first: 3'

	on_terminal 'PERF_PAGER=no-such-pager perf report --stdio'
	wait_until shows 'ended with 1'
	shows 'the pager did not start'
}

@test "less holds a long page, and quitting it early is no error" {
	require_command less
	craft perf.data two-rings
	on_terminal 'perf help report'
	wait_until shows '^:'
	shows 'perf-report - '
	terminal send-keys -t "$SCREEN" q
	wait_until shows 'ended with 0'

	on_terminal 'perf report -D'
	wait_until shows '^:'
	terminal send-keys -t "$SCREEN" q
	wait_until shows 'ended with 0'
	run screen
	refute_output_matches 'Error|Broken'
}

@test "the closing advice is wrapped, so that the pager does not chop its remedy" {
	craft perf.data plain
	on_terminal 'perf report --stdio'
	wait_until shows 'ended with 0'
	assert_equal "$(screen | sed -n '/have no name/,/machine/s/^# *//p' | paste -s -d ' ')" "$(perf report | sed -n '$s/^# //p')"
}

@test "percentages are coloured on a terminal only" {
	craft perf.data plain
	run perf report
	refute_output_contains $'\e'
	run perf report --stdio-color always
	assert_output_contains $'\e[31m  33.33%'

	on_terminal 'perf config tui.report=false; perf report -q -s comm; NO_COLOR=1 perf report -q -s dso; perf config color.ui=never; perf report -q -s pid'
	wait_until shows 'ended with 0'
	run screen -e
	assert_output_matches $'\e\\[31m *100.00%'
	assert_equal "$(grep -c '100.00%' <<<"$output") $(grep -c $'\e\\[31m' <<<"$output")" '3 1'
}

@test "slow reading shows its progress on a terminal only, and clears it" {
	craft whole two-rings pipe
	# Sends the same samples until it is told to stop.
	cat >feed <<-'END'
		cat whole
		until [ -e stop ]; do tail -c 40080 whole; sleep 0.02; done
	END
	on_terminal 'sh feed | perf report -i - -s comm 2>errors >/dev/null & sh feed | perf report -i - -s comm'
	wait_until shows '^Reading samples: [0-9]+ MB'
	touch stop
	wait_until shows 'ended with 0'
	run screen -S -
	assert_output_matches '100.00% +demo'
	refute_output_contains Reading
	refute_file_matches errors Reading
}

@test "an option that upstream lacks there does not spoil upstream's abbreviations" {
	local command short long
	while IFS='|' read -r command short long; do
		# shellcheck disable=SC2086 # a word list
		run perf $command "--$short" --no-such-option --no-such-option
		assert_status 129
		# shellcheck disable=SC2086 # a word list
		assert_equal "$output" "$(perf $command "--$long" --no-such-option --no-such-option 2>&1)"
	done <<-'END'
		annotate|full=1|full-paths=1
		diff|baseline=1|baseline-only=1
		stat|b=1|big-num=1
		timechart|f=1|force=1
		timechart|s|symfs
		top|fr|freq
		top|symbol|symbols
		report|symbol|symbols
		top|percent-|percent-limit
		sched latency|f=1|force=1
		sched timehist|show=1|show-prio=1
		lock contention|use=1|use-bpf=1
		data convert|no-f=1|no-force=1
		list|u|unit
		report|fra|frames
	END
	for short in s switch-o; do
		run perf report "--$short"
		assert_output_contains 'start of several options'
	done
}

@test "the event of a hardware trace is refused in one line, not recorded without its data" {
	for event in intel_pt//u intel_bts// cs_etm/@tmc_etr0/u arm_spe_0/load_filter=1/ '{hisi_ptt0_2//,cs}'; do
		run perf record -e "$event" true
		assert_status 129
		assert_equal "${#lines[@]}" 1
		assert_output_contains 'this perf lacks hardware traces'
		[ ! -e perf.data ]
	done
}
