#!/usr/bin/env bats
# Java's methods in stacks, and the perf maps of node and .NET. Planted.java has the answers.

load helpers
load runtimes
load terminal

SOURCE=$PROGRAMS/Planted.java
MAIN='start_thread;.*JavaMain;.*;Planted\.main'

# Sets $JAVA to a command that runs the class.
require_java() {
	require_command javac
	once "$RUN_DIR/classes" javac --release 17 -d "$RUN_DIR/classes" "$SOURCE"
	if [ "$1" = debian ]; then
		PREFIX=/usr/lib/jvm/default-java
		[ -x "$PREFIX/bin/java" ] || skip "needs Debian's Java"
	else
		require_conda "java-$1"
		PREFIX=$PREFIX/lib/jvm
	fi
	JAVA=("$PREFIX/bin/java" -cp "$RUN_DIR/classes")
}

assert_shares() {
	fold --frames language
	assert_share ';Planted\.heavy;Planted\.spin' ';Planted\.shares;' 54 66
	assert_share ';Planted\.light;Planted\.spin' ';Planted\.shares;' 24 36
	assert_share ';Planted\.spin;Planted\.work;Planted\.culprit ' ';Planted\.(heavy|light);' 75 100
	fold
	assert_share "$MAIN;Planted\.shares;" ';Planted\.(heavy|light|inLibrary)' 97 100
	assert_share 'Deflater\.deflateBytesBytes;Java_java_util_zip_Deflater_deflateBytesBytes;' ';Planted\.inLibrary;java\.util\.zip\.Deflater\.deflate;' 80 100
}

check_version() {
	require_java "$1"
	run perf record -g "${JAVA[@]}" Planted 0.5 shares threads recursion halt
	assert_status 7
	refute_output_contains Java
	assert_shares
	assert_time 'start_thread;.*;java\.lang\.Thread\.run;.*Planted\.inThread;Planted\.spin' 400 700
	assert_time "$MAIN(;Planted\.recurse){300};Planted\.spin" 400 700

	# The last samples too, though the VM is gone at once.
	assert_time "$MAIN;Planted\.lastWords;Planted\.spin" 470 700
	assert_file_matches folded '^C[12] Compiler[^;]*;.*start_thread;.*CompileBroker::compiler_thread_loop'
	[[ $(first_row -s srcline) == *" Planted.java:$(line_of "$SOURCE" 'the hot line')" ]]
	assert_equal "$(perf script -F ip,sym,srcline | grep -A 3 ' Planted.culprit$' | grep -A 1 ' Planted.work$' | grep java: | sort -u)" \
		"  Planted.java:$(line_of "$SOURCE" 'the calling line')"

	perf record -q -g "${JAVA[@]}" -Xint Planted 0.6 shares
	fold
	assert_share "$MAIN;Planted\.shares;Planted\.heavy;Planted\.spin" ';Planted\.(heavy|light)' 58 75
	assert_share ';Planted\.work;Planted\.culprit' ';Planted\.work' 20 95

	# Classes that are alike but for their names take each other's memory.
	perf record -q -g "${JAVA[@]}" -Xmx16m Planted 0.6 unloading
	fold --frames language
	refute_file_matches folded 'callB;Planted.TwinC|callC;Planted.TwinB'
	assert_time 'callB;Planted.TwinB\.run|callC;Planted.TwinC\.run' 150 800
}

@test "Debian's HotSpot: compiled, inlined, interpreted and unloaded methods" { check_version debian; }
@test "HotSpot 21: compiled, inlined, interpreted and unloaded methods" { check_version 21; }
@test "HotSpot 25: compiled, inlined, interpreted and unloaded methods" { check_version 25; }

@test "a VM compiles nothing before a late recorder has asked for its inlined methods" {
	for version in debian 25; do
		require_java $version

		# The launcher waits for its arguments before it loads the VM.
		mkfifo "arguments-$version"
		background perf record -q -g "${JAVA[@]}" "@arguments-$version"
		{ kill -STOP "$PID" && echo Planted 1 shares; } >"arguments-$version"
		sleep 0.5
		kill -CONT "$PID"
		wait "$PID"
		fold --frames language
		assert_share ';Planted\.work;Planted\.culprit ' ';Planted\.(heavy|light);' 75 100
	done
}

@test "a recorder that misses the whole life of a class does not give it another's name" {
	for version in debian 25; do
		require_java $version
		for pause in 0.02 0.04 0.06; do
			background perf record -q -g "${JAVA[@]}" -Xmx16m Planted 0.6 unloading
			while sleep 0.03 && kill -STOP "$PID" 2>/dev/null; do
				sleep $pause
				kill -CONT "$PID" 2>/dev/null || break
			done
			wait "$PID"
			fold --frames language
			assert_file_matches folded 'Planted\.call[BC];'
			refute_file_matches folded 'callB;Planted.TwinC|callC;Planted.TwinB'
		done
	done
}

@test "a virtual thread's stack shows where the VM keeps frames on the heap" {
	for version in 21 25; do
		require_java $version
		perf record -q -g "${JAVA[@]}" Planted 0.4 virtual
		fold --frames language
		assert_share 'Continuation\.run;(\[frames on the heap\]|.*Thread\.runWith);([^;]*;)*Planted\.yields' ';Planted\.work' 95 100
		assert_share ';\[frames on the heap\];' ';Planted\.work' 30 100
	done
}

@test "a user gets Java's methods too, and upstream shows them" {
	require_unprivileged_profiling
	require_java debian
	as_user perf record -q -g "${JAVA[@]}" Planted 0.6 shares
	assert_shares
	run perf annotate -f --stdio --prefix "$PROGRAMS" Planted.culprit
	assert_output_matches '^ +(9[0-9]|100)\.[0-9]+ .*// the hot line'
	require_peer 7.2
	assert_equal "$(peer 7.2 script -f -F ip,sym --no-inline | grep -c ' Planted.heavy$')" \
		"$(perf script -f -F ip,sym | grep -c ' Planted.heavy$')"
}

@test "a running VM has its methods in -p and top, and runs on when perf is killed" {
	require_root
	require_java debian
	background "${JAVA[@]}" Planted 0.1 until-told >out
	java=$PID
	wait_until grep -q running out
	on_terminal "perf top -g --children -p $java"
	see '\[java\] +\[\.\] Planted\.heavy'
	terminal send-keys q
	wait_until grep -q '^TracerPid:.0' /proc/"$java"/status
	background perf record -q -g -p "$java"
	wait_until eval "perf script -F ip,sym 2>/dev/null | grep -q ' Planted.untilTold$'"
	kill -KILL "$PID"
	touch stop
	wait "$java"
	assert_file_matches out finished
}

@test "waits and system calls have Java's methods" {
	require_tracepoint raw_syscalls:sys_enter
	require_java debian
	perf record -q --off-cpu "${JAVA[@]}" Planted 0.2 naps
	fold
	assert_time "$MAIN;Planted\.naps;java\.lang\.Thread\.sleep;(java\.lang\.Thread\.sleep0;)?JVM_Sleep;.*\[off-cpu\]" 190 2000
	fold --frames native
	refute_file_matches folded 'Planted\.|java\.lang\.'
	touch stop
	with_tracefs perf trace -g -e write -o lines "${JAVA[@]}" Planted 0 until-told >/dev/null
	assert_equal "$(grep -c '^ *Planted\.untilTold (\[java\])' lines)" 2
}

HOT_SCRIPT='function hotLoop(n) { for (let i = 0; i < 1e6; i++) n = (n * 31 + i) | 0; return n }
	function caller() { for (let n = 0; process.cpuUsage().user < limit;) n = hotLoop(n) }
	console.log(process.pid); caller()'

@test "node gets its perf map switched on, and nothing is left of it" {
	require_command node
	mkdir folder
	pid=$(NODE_OPTIONS=--no-warnings perf record -q -g sh -c "cd folder && node -e 'limit = 4e5; $HOT_SCRIPT'")
	[ ! -e "/tmp/perf-$pid.map" ]
	assert_equal "$(find . -name '*.log')" ''
	fold
	assert_time ';_start;.*;[^;]*caller [^;]*(;[^;]*hotLoop [^;]*)? [0-9]+$' 150 600
	[[ $(first_row --frames language -s sym) =~ caller|hotLoop ]]

	# An option of the program's own is none of node's, and a log that a script asks for is no litter.
	perf record -q -g node -e "limit = 2e5; $HOT_SCRIPT" -- --log-level=debug >/dev/null
	[[ $(first_row --frames language -s sym) =~ caller|hotLoop ]]
	echo "node --prof -e 'limit = 2e5; $HOT_SCRIPT'" >node
	pid=$(perf record -q -g sh ./node)
	[ ! -e "/tmp/perf-$pid.map" ]
	rm isolate-*-"$pid"-v8.log

	pid=$(perf record -q -g node --perf-basic-prof -e "limit = 0; $HOT_SCRIPT")
	rm "/tmp/perf-$pid.map"
	run perf record -q -g --no-runtimes node -e 'console.log(process.env.NODE_OPTIONS)'
	assert_output undefined

	background node -e "limit = 6e7; $HOT_SCRIPT" >out
	wait_until test -s out
	run perf record -g -p "$PID" sleep 0.1
	assert_output_contains "Start it with 'node --perf-basic-prof --interpreted-frames-native-stack'."
}

@test ".NET gets its perf map switched on, and nothing is left of it" {
	require_conda dotnet
	dotnet=$PREFIX/lib/dotnet
	framework=$(echo "$dotnet"/shared/Microsoft.NETCore.App/*)
	export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_EnableDiagnostics_IPC=0 DOTNET_EnableDiagnostics_Debugger=0
	cat >hot.cs <<-'END'
		class Hot {
			[System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
			static long HotLoop(long n) { for (int i = 0; i < 1000000; i++) n = n * 31 + i; return n; }
			static void Main(string[] rounds) {
				System.Console.WriteLine(System.Environment.ProcessId);
				for (long n = 0, i = long.Parse(rounds[0]); i > 0; i--) n = HotLoop(n);
			}
		}
	END
	"$dotnet/dotnet" "$dotnet"/sdk/*/Roslyn/bincore/csc.dll -nologo -optimize -out:hot.dll hot.cs \
		"-r:$framework"/System.{Runtime,Console,Private.CoreLib}.dll
	echo "{ \"runtimeOptions\": { \"framework\": { \"name\": \"Microsoft.NETCore.App\", \"version\": \"${framework##*/}\" } } }" \
		>hot.runtimeconfig.json
	pid=$(perf record -q -g "$dotnet/dotnet" hot.dll 400)
	assert_equal "$(find /tmp -maxdepth 1 -name "*-$pid.*")" ''
	fold
	assert_share ';__libc_start_main;.*Hot::Main.*;[^;]*Hot::HotLoop.int64.[; ]' . 25 100

	background "$dotnet/dotnet" hot.dll 100000 >out
	wait_until test -s out
	run perf record -g -p "$PID" sleep 0.1
	assert_output_contains 'Start it with DOTNET_PerfMapEnabled=1'
}
