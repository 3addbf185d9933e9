#!/usr/bin/env bats
# make install, make deb, the completions, and a build from a clone. Nothing here touches the machine's own /usr.

# One test builds everything.
export BATS_TEST_TIMEOUT=900

load helpers

OPTIONAL_HEADERS=(archive.h bpf capstone elfutils/debuginfod.h jansson.h perfmon libunwind.h slang.h)

# Without what the make that runs the tests has put in the environment.
clean_make() {
	env -i PATH="$PATH" HOME="$HOME" LC_ALL="$LC_ALL" make -s "$@"
}

# Takes the binary under test as built.
make_with_this_binary() {
	clean_make -C "$SOURCE_ROOT" BUILD="${PERF%/*}" -o "$PERF" "$@"
}

# assert_profiles COMMAND...: the command is a perf.
assert_profiles() {
	"$@" record -F 500 --call-graph dwarf -o perf.data ./two-loops
	run "$@" report --stdio --no-children -g none -i perf.data
	assert_success
	assert_output_matches '% +two-loops +two-loops +\[\.\] heavy_loop'
	"$@" flame -i perf.data -o flame.html
	assert_file_matches <(page_names flame.html) heavy_loop
	run "$@" help flame
	assert_output_contains 'perf-flame - '
}

@test "make install honours prefix and DESTDIR, and make uninstall takes back only its own files" {
	require_command asciidoctor man
	local root="$PWD/a stage" page
	(umask 077 && make_with_this_binary install DESTDIR="$root" prefix=/opt/p)
	assert_equal "$(cd "$root" && echo ./*/*/*)" "./opt/p/bin ./opt/p/share"
	assert_equal "$(find "$root" ! -perm -o=r)" ''
	assert_same_file "$root/opt/p/bin/perf" "$PERF"
	for page in $(perf --list-cmds) events stacks; do
		man -M "$root/opt/p/share/man" -w "perf-$page"
	done
	run man -M "$root/opt/p/share/man" perf-report
	assert_output_contains '--percent-limit'
	assert_file_matches "$root/opt/p/share/zsh/site-functions/_perf" '^#compdef perf$'

	touch "$root/opt/p/share/man/man1/perf-other.1"
	make_with_this_binary uninstall DESTDIR="$root" prefix=/opt/p
	assert_equal "$(find "$root" -type f)" "$root/opt/p/share/man/man1/perf-other.1"
}

@test "a name that cannot work, or a library that is not optional, is refused" {
	run make_with_this_binary install prefix="$PWD/p" program_name=a/b
	assert_failure
	assert_output_contains "'a/b' cannot be the program's name"
	run make_with_this_binary install prefix="$PWD/p" WITHOUT=libelf
	assert_failure
	assert_output_contains 'the optional libraries are: capstone clang jansson libarchive'
	assert_equal "$(ls)" ''
}

# --- Completion

install_as_my_perf() {
	once "$RUN_DIR/my-perf" make_with_this_binary install prefix="$RUN_DIR/my-perf" program_name=my-perf
	INSTALLED=$RUN_DIR/my-perf
}

@test "under another name, no file is called perf and the pages speak of that name" {
	require_command asciidoctor man
	install_as_my_perf
	assert_equal "$(find "$INSTALLED" -type f ! -name 'my-perf*' ! -name _my-perf)" ''
	run man -M "$INSTALLED/share/man" my-perf-record
	assert_output_matches '^ +my-perf-record - '
	assert_output_matches '^ +my-perf record \['
	assert_output_contains 'my-perf-report(1)'
	assert_output_contains ' perf.data'
}

# offered_options WORD...: also after each word that is offered with a description, as subcommands are.
offered_options() {
	local word
	perf --complete -- "$@" - | cut -s -f 1
	for word in $(perf --complete -- "$@" '' | awk -F '\t' '$2 { print $1 }'); do
		offered_options "$@" "$word"
	done
}

@test "every command and every option is offered" {
	local command
	assert_equal "$(perf --complete -- '' | cut -s -f 1)" "$(perf --list-cmds)"
	for command in $(perf --list-cmds); do
		echo "$command"
		assert_equal "$(perf "$command" --list-opts | grep -vxFf <(offered_options "$command"))" ''
	done
}

screen_shows() {
	terminal capture-pane -p | grep -qxF -- "$1"
}

# assert_completes TYPED EXPECTED: the caret shows where the cursor was left.
assert_completes() {
	terminal send-keys C-u C-l
	terminal send-keys -l -- "my-perf $1"$'\t^'
	wait_until screen_shows "> my-perf $2^" || fail "$(terminal capture-pane -p)"
}

assert_shell_completes() {
	mkdir folder
	touch folder/one.data 'two words.data'
	wait_until screen_shows '>'
	assert_completes 'repo' 'report '
	assert_completes '--no-pager buildid-l' '--no-pager buildid-list '
	assert_completes 'record --call-g' 'record --call-graph '
	assert_completes 'report --no-chi' 'report --no-children '
	assert_completes 'report -i fol' 'report -i folder/'
	assert_completes 'report --input=folder/o' 'report --input=folder/one.data '
	assert_completes 'report -fi two' 'report -fi two\ words.data '
	assert_completes 'sched timeh' 'sched timehist '
	assert_completes 'sched -i x timehist --summ' 'sched -i x timehist --summary '
	assert_completes 'sched record --call-g' 'sched record --call-graph '
	assert_completes 'kvm stat li' 'kvm stat live '
	assert_completes 'bench sched pi' 'bench sched pipe '
	assert_completes 'help stac' 'help stacks '
	assert_completes 'stat -e cpu-clock,major-f' 'stat -e cpu-clock,major-faults '
	assert_completes 'record -F 99 my-pe' 'record -F 99 my-perf '
	assert_completes 'record ls --call-g' 'record ls --call-g'
	assert_completes 'record ls fol' 'record ls folder/'
	[ ${#TRACEFS[@]} = 0 ] || assert_completes 'record -e sched:sched_swit' 'record -e sched:sched_switch '
}

# Listing the events would mount tracefs, so that happens in a namespace.
open_shell() {
	TRACEFS=()
	! with_tracefs test -d /sys/kernel/tracing/events/sched 2>/dev/null || TRACEFS=(with_tracefs)
	terminal new-session -d -x 120 -y 20 "${TRACEFS[@]}" env PATH="$INSTALLED/bin:$PATH" "$@"
}

@test "bash completes commands, subcommands, options, files, events and programs" {
	require_command tmux
	install_as_my_perf
	printf '%s\n' "PS1='> '" ". '$INSTALLED/share/bash-completion/completions/my-perf'" >~/rc
	open_shell bash --rcfile ~/rc
	assert_shell_completes
}

@test "zsh completes the same, and describes the options" {
	require_command tmux zsh
	install_as_my_perf
	printf '%s\n' "fpath=('$INSTALLED/share/zsh/site-functions' \$fpath)" 'autoload compinit; compinit -u -D' \
		"bindkey -e; PS1='> '" >~/.zshrc
	open_shell zsh -d
	assert_shell_completes
	assert_completes 'report --sor' 'report --sort '
	terminal send-keys C-u 'my-perf report --s' Tab
	wait_until eval 'terminal capture-pane -p | grep -qE -- "--sort .* what makes a row"'
}

# --- The package

# A mount namespace in which /usr, /etc and /var are overlays and the sources are gone.
open_scratch_system() {
	mkdir "$TEST_DIR/layers"
	# shellcheck disable=SC2016 # the inner shell expands them
	background unshare -m sh -ec 'trap "touch $TEST_DIR/tried" EXIT
		mount -t tmpfs tmpfs "$TEST_DIR/layers"
		for name in usr etc var; do
			layer=$TEST_DIR/layers/$name
			mkdir "$layer" "$layer.work"
			mount -t overlay overlay -o "lowerdir=/$name,upperdir=$layer,workdir=$layer.work" "/$name"
		done
		mount -t tmpfs tmpfs "$0"
		touch "$TEST_DIR/ready" "$TEST_DIR/tried"
		exec sleep 600' "$SOURCE_ROOT"
	wait_until test -e "$TEST_DIR/tried"
	[ -e "$TEST_DIR/ready" ] || skip "needs overlay mounts"
}

inside() {
	nsenter -m -t "$PID" env -C "$PWD" PATH=/usr/bin:/bin:/usr/sbin:/sbin "$@"
}

@test "the package installs beside linux-perf, works without the sources, and goes without a trace" {
	require_no_sanitizer "the package is for the release build"
	require_root
	require_mount_namespace
	require_command dpkg-deb dpkg-shlibdeps asciidoctor man nsenter
	dpkg-query -L linux-perf >upstream-files || skip "needs the package linux-perf"
	cp "$(program two-loops.c)" .
	make_with_this_binary deb deb_dir="$PWD"
	run dpkg-deb --field fastperf_*.deb
	assert_output_matches '^Depends: .*libdw1'
	assert_output_matches '^Recommends: .*libarchive13'
	refute_output_matches '^Depends: .*libarchive|^(Conflicts|Replaces|Breaks)|@'

	open_scratch_system
	inside dpkg --no-triggers --install fastperf_*.deb
	assert_equal "$(inside ls -A "$SOURCE_ROOT")" ''
	assert_equal "$(inside cksum /usr/bin/perf)" "$(cksum /usr/bin/perf)"
	assert_profiles inside fastperf
	assert_equal "$(inside /usr/lib/fastperf/bin/perf version)" "$(perf version)"
	dpkg-deb --extract fastperf_*.deb unpacked
	run man -M unpacked/usr/share/man fastperf-flame
	assert_output_contains 'fastperf flame'

	inside dpkg --no-triggers --purge fastperf
	assert_equal "$(inside find "$TEST_DIR/layers/usr" -name '*fastperf*')" ''
}

@test "make install does not replace the distribution's perf" {
	require_root
	require_mount_namespace
	require_command nsenter
	dpkg-query -S /usr/bin/perf || skip "needs the package linux-perf"
	cp -r "$SOURCE_ROOT"/{Makefile,scripts,Documentation} .
	open_scratch_system
	for target in install uninstall; do
		run inside env -i PATH=/usr/bin:/bin make BUILD="${PERF%/*}" -o "$PERF" $target prefix=/usr
		assert_failure
		assert_output_contains '/usr/bin/perf belongs to the package linux-perf'
	done
	assert_equal "$(inside cksum /usr/bin/perf)" "$(cksum /usr/bin/perf)"
}

# --- A clone

assert_needs() {
	run "${@:2}"
	assert_failure
	assert_output_matches "perf needs $1 .* was built without it.* install lib[a-z0-9]+-dev"
}

@test "a clone builds without warnings or optional headers, installs, and works without its sources" {
	require_no_sanitizer "it builds a binary of its own"
	require_command git clang
	[ -e "$SOURCE_ROOT/.git" ] || skip "needs a git checkout"
	git config --global safe.directory '*'
	git clone -q --depth 1 "file://$SOURCE_ROOT" clone
	mkdir -p sysroot/usr
	cp -rs /usr/include sysroot/usr/
	local header ours=$PWD/installed/bin/perf
	for header in "${OPTIONAL_HEADERS[@]}"; do
		rm -rf "sysroot/usr/include/$header" sysroot/usr/include/*-linux-*/"$header"
	done
	run clean_make -C clone -j "$(nproc)" install prefix="$PWD/installed" CC=clang CFLAGS=-O0 \
		CPPFLAGS="--sysroot=$PWD/sysroot"
	assert_success
	refute_output_matches "warning:"
	assert_output_contains 'Building without capstone jansson libarchive libbpf libdebuginfod libpfm4 libunwind slang.'

	# With libbpf, but nothing to compile its programs.
	cp -rs /usr/include/bpf sysroot/usr/include/
	run clean_make -C clone CC=clang CFLAGS=-O0 CPPFLAGS="--sysroot=$PWD/sysroot" CLANG=absent
	assert_success
	refute_output_matches "warning:"
	assert_output_contains 'Building without capstone clang jansson libarchive libdebuginfod '
	mv clone/perf without-clang
	rm -rf clone sysroot
	./without-clang check feature bpf
	run ./without-clang check feature clang
	assert_failure
	assert_output_matches 'clang: \[ OFF \].* install clang and build again'

	cp "$(program two-loops.c)" .
	assert_profiles "$ours"
	run "$ours" version --build-options
	assert_equal "$(grep -c 'OFF.*built without it' <<<"$output")" 8
	assert_output_matches '^ +zstd: \[ on  \]'
	assert_needs libarchive "$ours" archive
	assert_needs libarchive "$ours" archive --unpack perf.data
	assert_needs capstone "$ours" annotate --stdio heavy_loop
	assert_needs libunwind "$ours" script --unwinder=libunwind
	assert_needs libpfm4 "$ours" list vendor
	assert_needs libpfm4 "$ours" stat -e inst_retired.any_p true
	assert_needs slang "$ours" report --tui
	if with_tracefs test -d /sys/kernel/tracing/events/raw_syscalls 2>/dev/null; then
		assert_needs libbpf with_tracefs "$ours" trace --payloads bpf true
		run with_tracefs "$ours" trace -e exit_group true
		assert_success
		assert_output_contains 'exit_group('
		run with_tracefs ./without-clang trace --payloads bpf true
		assert_failure
		assert_output_contains 'perf needs clang for its BPF programs'
		run with_tracefs ./without-clang trace -e execve,exit_group true
		assert_success
		assert_output_matches 'shown as addresses.* install clang'
		assert_output_contains 'exit_group('
	fi

	# No server is asked: there is no library to ask it with.
	strip two-loops
	PERF_BUILDID_DIR=/dev/null DEBUGINFOD_URLS=file://$PWD run "$ours" report --stdio
	assert_success
	assert_output_contains 'DEBUGINFOD_URLS is set, but perf needs libdebuginfod'
}
