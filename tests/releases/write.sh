# shellcheck shell=dash
# What tests/releases/store runs in the guest. Beside each file lies what the release itself read from it.
# program: stored-work stored-work.c -g0 -static -nostdlib -ffreestanding -fno-stack-protector -Wl,--build-id
# program: without-id stored-work.c -g0 -static -nostdlib -ffreestanding -fno-stack-protector -Wl,--build-id=none
# library: libarchive.so.13

write_recordings() {
	set -- -F 300 -e cpu-clock:u
	perf record -q -o faults.data -e '{page-faults,minor-faults}:u' -c 1 -d stored-work
	perf record -q -o chains.data "$@" --call-graph fp -z --sample-cpu stored-work
	perf record -q -o unwound.data "$@" --call-graph dwarf,1024 stored-work
	perf record -q -o raw.data "$@" --call-graph dwarf,1024 --no-unwind stored-work
	perf record -q -o checksum.data "$@" --call-graph fp without-id
	perf record -q -o waits.data "$@" --call-graph fp --off-cpu stored-work
	perf record -q -o - "$@" --call-graph fp stored-work >pipe.data
	perf record -q -o kernel.data -e sched:sched_process_exec --call-graph fp stored-work
	perf sched record -q -N -o sched.data stored-work

	# A recorder that is killed leaves the spare table. The workload waits for a reader of the pipe.
	mkfifo stall
	perf record -q -o killed.data "$@" sh -c 'stored-work; : >worked; read -r _ <stall' &
	until [ -e worked ]; do sleep 0.1; done
	sleep 1
	kill -KILL $!
	echo >stall
	rm stall worked /tmp/perf-*.map
}

test_write() {
	mkdir stored
	cd stored || return
	mount_tracefs

	# All of the kernel's names would take a megabyte. Its last ones show that the list is whole.
	{
		grep -E ' (_stext|_text|_etext|bprm_execve|do_execveat_common.*|__x64_sys_execve|do_syscall_64|entry_SYSCALL_64.*)$' /proc/kallsyms
		tail -n 20 /proc/kallsyms
	} >/tmp/kallsyms
	mount --bind /tmp/kallsyms /proc/kallsyms
	write_recordings
	perf stat record -q -o totals.counts -e '{task-clock,page-faults:u},duration_time,cycles' stored-work
	perf stat record -q -o intervals.counts -a --per-core -I 50 --interval-count 2 -e cpu-clock,cs
	perf archive --all kernel.data
	perf archive checksum.data
	umount /proc/kallsyms
	rm /tmp/perf-*.map

	for file in *.data; do
		perf script -f -i "$file" -F comm,tid,time,period,event,ip,sym >"${file%.data}.samples"
	done
	for file in *.counts; do
		perf stat report -x, -i "$file" 2>"${file%.counts}.csv"
	done
	perf script -i sched.data -F event,trace >sched.fields
	cp -a "$HOME/.debug" cache
	perf buildid-cache --list >cache.list

	perf config annotate.disassembler_style=intel buildid.dir='moved cache' call-graph.record-mode=dwarf \
		call-graph.dump-size=4096 call-graph.print-type=flat call-graph.order=callee call-graph.sort-key=function \
		call-graph.threshold=0.5 color.ui=never core.pager='less -R # "quoted"' diff.compute=ratio diff.order=1 \
		hist.percentage=absolute report.children=false report.group=false report.percent-limit=30 \
		report.queue-size=64M report.sort_order=sym top.children=false tui.annotate=false tui.report=false \
		tui.top=false ui.show-headers=false
	cp "$HOME/.perfconfig" config
	perf config --list >config.list
	cd ..
	hand_back stored
}
