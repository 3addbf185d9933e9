/* What this user can profile on this machine. Each answer comes from trying it, without recording anything. */
#include <errno.h>
#include <linux/capability.h>
#include <linux/hw_breakpoint.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/utsname.h>

#include "util/base/file.h"
#include "util/base/library.h"
#include "util/base/text.h"
#include "util/bpf/copier.h"
#include "util/capture/open.h"
#include "util/cmd/check/check.h"
#include "util/event-parse/events.h"
#include "util/symbol/kallsyms.h"
#include "util/symbol/kcore.h"
#include "util/sys/kernel.h"
#include "util/sys/procfs.h"

#define OWN_TASK 0
#define ANY_TASK (-1)
#define IDLE_PERIOD 1000000
#define REASON_INDENT 9

/* The event is never enabled. `adjust` may be NULL. */
static int try_event(const char *name, pid_t pid, void (*adjust)(struct perf_event_attr *attr), struct error *err)
{
	auto_struct(evlist) evlist = { 0 };

	if (parse_events(&evlist, name, err))
		return -1;

	struct evsel *evsel = evlist__at(&evlist, 0);

	evsel->attr.disabled = 1;
	evsel->attr.sample_period = IDLE_PERIOD;
	if (adjust)
		adjust(&evsel->attr);

	auto_close const int fd = open_event(evsel, pid, pid == ANY_TASK ? sched_getcpu() : -1, -1, 0);
	return fd < 0 ? explain_refusal(evsel, pid, errno, err) : 0;
}

/* By the kernel's rule, since there may be no such process to try. */
static int try_other_users(struct error *err)
{
	if (has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN) || has_capability(CAP_SYS_PTRACE))
		return 0;
	return error__set(err, "Run perf as that user, as root, or with CAP_PERFMON.");
}

static void ask_for_branches(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
}

static void watch_a_variable(struct perf_event_attr *attr)
{
	attr->bp_addr = (uintptr_t)&log_level.verbose;
	attr->bp_len = HW_BREAKPOINT_LEN_4;
}

static int try_kernel_symbols(struct error *err)
{
	auto_free char *text = read_file(RUNNING_KALLSYMS, NULL);

	if (!text)
		return error__errno(err, "Give report a vmlinux with -k, as it cannot read " RUNNING_KALLSYMS);
	if (!kallsyms__address_of(text, "_stext"))
		return error__set(err, RUNNING_KALLSYMS " hides the addresses.\n%s", how_to_see_kernel_addresses());
	return 0;
}

static int try_kernel_code(struct error *err)
{
	struct kcore kcore = { 0 };
	const int result = kcore__open(&kcore, err);

	kcore__close(&kcore);
	if (result)
		error__append(err, " A vmlinux, given with -k, does as well.");
	return result;
}

static void ask_for_fields(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_RAW;
}

static int try_tracepoints(struct error *err)
{
	auto_free char *tracefs = tracefs__path(err);

	return tracefs ? try_event("sched:sched_switch", OWN_TASK, ask_for_fields, err) : -1;
}

static int try_probes(const char *file, const char *kernel_option, struct error *err)
{
	auto_free char *tracefs = tracefs__path(err);
	auto_free char *path = tracefs ? xasprintf("%s/%s", tracefs, file) : NULL;

	if (!path)
		return -1;
	if (!eaccess(path, W_OK))
		return 0;
	if (errno == ENOENT)
		return error__set(err, "This kernel was built without %s.", kernel_option);
	return error__set(err, "Adding a probe writes to %s. Run perf probe as root.", path);
}

static int try_uprobes(struct error *err)
{
	return try_probes("uprobe_events", "CONFIG_UPROBE_EVENTS", err);
}

static int try_kprobes(struct error *err)
{
	return try_probes("kprobe_events", "CONFIG_KPROBE_EVENTS", err);
}

/* The programs are loaded, but not attached. */
static int try_bpf(struct error *err)
{
	const struct syscall_arch *arch = syscall_arch__find(NULL);

	if (!arch)
		return error__set(err, "perf does not know the system calls of this architecture.");

	struct bpf_loader *copier = copier__load(arch, false, err);

	if (!copier)
		return -1;
	bpf_loader__delete(copier);
	return 0;
}

/* Each is tried only if the nearest one above it with less depth worked. */
static const struct ability {
	int depth;
	const char *subject;
	int (*try)(struct error *err); /* without it, `event` is opened */
	const char *event;
	pid_t pid;
	void (*adjust)(struct perf_event_attr *attr);
} abilities[] = {
	{ 0, "your own programs", .event = "cpu-clock:u" },
	{ 1, "their time in the kernel", .event = "cpu-clock:k" },
	{ 1, "all CPUs (-a, top)", .event = "cpu-clock", .pid = ANY_TASK },
	{ 1, "other users' processes (-p, -u)", .try = try_other_users },
	{ 1, "hardware counters (cycles)", .event = "cycles:u" },
	{ 2, "precise samples (:p)", .event = "cycles:up" },
	{ 2, "branch stacks (-b)", .event = "cycles:u", .adjust = ask_for_branches },
	{ 1, "breakpoints (mem:)", .event = "mem:0x1000:w:u", .adjust = watch_a_variable },
	{ 1, "tracepoints (trace, sched, lock, kmem)", .try = try_tracepoints },
	{ 2, "probes in programs", .try = try_uprobes },
	{ 2, "probes in the kernel", .try = try_kprobes },
	{ 2, "BPF (trace --payloads bpf)", .try = try_bpf },
	{ 0, "names of kernel functions", .try = try_kernel_symbols },
	{ 0, "kernel code (annotate)", .try = try_kernel_code },
};

static bool is_lacking(const struct ability *ability, struct error *reason)
{
	return ability->try ? ability->try(reason) : try_event(ability->event, ability->pid, ability->adjust, reason);
}

/* Lines are not wrapped, so that a command in one can be copied. `reason` is NULL for a yes. */
static void put_answer(const char *subject, char *reason, struct outbuf *out)
{
	outbuf__printf(out, "  %-4s %s\n", reason ? "no" : "yes", subject);
	while (reason) {
		outbuf__fill(out, ' ', REASON_INDENT);
		outbuf__put_name(out, strsep(&reason, "\n"));
		outbuf__putc(out, '\n');
	}
}

static void put_abilities(struct outbuf *out)
{
	const struct ability *failed = NULL;

	for (const struct ability *each = abilities; each < abilities + ARRAY_SIZE(abilities); each++) {
		struct error reason;

		if (failed && each->depth > failed->depth)
			error__format(&reason, 0, "First see the answer for %s.", failed->subject);
		else
			failed = is_lacking(each, &reason) ? each : NULL;
		put_answer(each->subject, failed ? reason.text : NULL, out);
	}
}

static void put_libraries(struct outbuf *out)
{
	for (enum library library = 0; library < LIBRARY_COUNT; library++) {
		auto_free char *subject = xasprintf("%s, for %s", library__name(library), library__purpose(library));
		struct error reason;

		put_answer(subject, library__load(library, NULL, 0, NULL, &reason) ? reason.text : NULL, out);
	}
}

static void put_settings(struct outbuf *out)
{
	static const char *const names[] = { "perf_event_paranoid", "kptr_restrict", "perf_event_max_sample_rate",
		                             "perf_event_max_stack", "perf_event_mlock_kb" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const int value = kernel_sysctl(names[i], INT32_MIN);

		if (value != INT32_MIN)
			outbuf__printf(out, "  kernel.%s = %d\n", names[i], value);
	}
}

bool check_system(struct outbuf *out)
{
	struct utsname system = { 0 };
	struct error reason;

	/* If tracefs has to be mounted, nobody else should find it so afterwards. */
	if (!unshare(CLONE_NEWNS))
		mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL);
	uname(&system);
	outbuf__printf(out, "What user %u can profile on Linux %s, %s:\n", geteuid(), system.release, system.machine);
	put_abilities(out);
	outbuf__puts(out, "\nOptional libraries:\n");
	put_libraries(out);
	outbuf__puts(out, "\nSettings:\n");
	put_settings(out);
	return !is_lacking(&abilities[0], &reason);
}
