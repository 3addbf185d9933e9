#include <errno.h>
#include <ftw.h>
#include <linux/hw_breakpoint.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "tests/unit/tracefs.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/event-parse/events.h"
#include "util/sys/kernel.h"

#include <cmocka.h>

static char root[] = "/tmp/perf-sysfs-XXXXXX";
static struct evlist evlist;

static const char *const sysfs_files[][3] = {
	{ "plain", "cpu/type", "4" },
	{ "plain", "cpu/format/event", "config:0-7,32-35" },
	{ "plain", "cpu/format/umask", "config:8-15" },
	{ "plain", "cpu/format/inv", "config:23" },
	{ "plain", "cpu/format/ldlat", "config1:0-15" },
	{ "plain", "cpu/format/late", "config3:4-7" },
	{ "plain", "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
	{ "plain", "cpu/events/mem-loads.scale", "2" },
	{ "plain", "cpu/events/per-lane", "event=1,umask=?" },
	{ "plain", "uncore_imc_0/type", "20" },
	{ "plain", "uncore_imc_0/cpumask", "0" },
	{ "plain", "uncore_imc_0/events/reads", "config=4" },
	{ "plain", "uncore_imc_1/type", "21" },
	{ "plain", "uncore_imc_1/cpumask", "0" },
	{ "plain", "uncore_imc_1/events/reads", "config=4" },
	{ "hybrid", "cpu_core/type", "4" },
	{ "hybrid", "cpu_core/cpus", "0-1" },
	{ "hybrid", "cpu_core/events/slots", "config=0x400" },
	{ "hybrid", "cpu_atom/type", "10" },
	{ "hybrid", "cpu_atom/cpus", "2-4" },
};

static int make_sysfs(void **state UNUSED)
{
	if (!mkdtemp(root))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(sysfs_files); i++) {
		auto_free char *path =
			xasprintf("%s/%s/bus/event_source/devices/%s", root, sysfs_files[i][0], sysfs_files[i][1]);
		auto_free char *directory = xstrndup(path, (size_t)(path_basename(path) - path - 1));
		auto_free char *line = xasprintf("%s\n", sysfs_files[i][2]);

		if (make_directories(directory, 0700) || replace_file(path, line, strlen(line), 0600))
			return -1;
	}
	return 0;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED, struct FTW *walk UNUSED)
{
	return remove(path);
}

static int remove_sysfs(void **state UNUSED)
{
	evlist__free(&evlist);
	return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void use_machine(const char *machine)
{
	auto_free char *path = xasprintf("%s/%s", root, machine);

	setenv("SYSFS_PATH", path, 1);
}

static int use_plain_machine(void **state UNUSED)
{
	use_machine("plain");
	return 0;
}

static struct evsel *at(size_t index)
{
	assert_true(index < evlist.evsels.count);
	return evlist__at(&evlist, index);
}

/* Returns the first event. */
static struct evsel *parse(const char *text)
{
	struct error err;

	evlist__free(&evlist);
	if (parse_events(&evlist, text, &err))
		fail_msg("%s", err.text);
	return at(0);
}

/* `expected` has "name=type:config@cpus" for each event, with a "+" before a member of a group. */
static void assert_events(const char *text, const char *expected)
{
	struct outbuf out = { 0 };

	parse(text);
	evlist_for_each(evsel, &evlist) {
		outbuf__printf(&out, "%s%s%s=%u:%llx", evsel->index ? " " : "", evsel->leader == evsel ? "" : "+",
		               evsel->name, evsel->attr.type, evsel->attr.config);
		vec_for_each(cpu, &evsel->cpus)
			outbuf__printf(&out, "%s%d", cpu == evsel->cpus.items ? "@" : "", *cpu);
	}
	assert_string_equal(outbuf__string(&out), expected);
	outbuf__free(&out);
}

static void assert_refused(const char *text, const char *reason)
{
	struct error err;

	parse("cs");
	if (!parse_events(&evlist, text, &err))
		fail_msg("'%s' was accepted", text);
	if (!strstr(err.text, reason))
		fail_msg("expected \"%s\" in: %s", reason, err.text);
	assert_int_equal(evlist.evsels.count, 1);
}

static void builtin_events(void **state UNUSED)
{
	assert_events("cycles,branches, cpu-clock ,faults", "cycles=0:0 branches=0:4 cpu-clock=1:0 faults=1:2");
	assert_events("LLC-store-misses:u,r1a8,r0xC0", "LLC-store-misses:u=3:10102 r1a8=4:1a8 r0xC0=4:c0");
	assert_int_equal(attr__flags(&parse("cycles")->attr), 0);
}

static void modifiers(void **state UNUSED)
{
	const struct evsel *evsel = parse("cycles:upp");

	assert_true(!evsel->attr.exclude_user && evsel->attr.exclude_kernel && evsel->attr.exclude_hv);
	assert_true(evsel->request.privilege && !evsel->attr.exclude_guest);
	assert_int_equal(evsel->attr.precise_ip, 2);
	evsel = parse("cycles:kh");
	assert_true(evsel->attr.exclude_user && !evsel->attr.exclude_kernel && !evsel->attr.exclude_hv);
	evsel = parse("cycles:IGDePSW");
	assert_true(evsel->attr.exclude_idle && evsel->attr.exclude_host && evsel->attr.pinned &&
	            evsel->attr.exclusive);
	assert_true(evsel->request.max_precise && evsel->request.sample_read && evsel->request.weak_group);
	assert_false(evsel->request.privilege || evsel->attr.exclude_guest);
	assert_true(parse("cycles:H")->attr.exclude_guest);
	assert_int_equal(attr__flags(&parse("cycles:GH")->attr), 0);
	assert_refused("cycles:z", "not a set of modifiers");
	assert_refused("cycles:uu", "repeated");
	assert_refused("cycles:pppp", "ppp");
	assert_refused("cycles:u:k", "last and together");
}

static void common_terms(void **state UNUSED)
{
	const struct evsel *evsel = parse("cycles/period=1000/u");

	assert_string_equal(evsel->name, "cycles/period=1000/u");
	assert_true(evsel->request.period && !evsel->attr.freq && evsel->attr.exclude_kernel);
	assert_int_equal(evsel->attr.sample_period, 1000);
	evsel = parse(
		"cs/freq=99,name='a,b/c',time=0,no-inherit,overwrite,call-graph=dwarf,stack-size=1021,max-stack=3/");
	assert_string_equal(evsel->name, "a,b/c");
	assert_true(evsel->attr.freq && evsel->attr.sample_freq == 99 && evsel->attr.sample_max_stack == 3);
	assert_true(evsel->request.time == -1 && evsel->request.inherit == -1 && evsel->request.overwrite == 1);
	assert_string_equal(evsel->request.call_graph, "dwarf");
	assert_int_equal(evsel->request.stack_size, 1024);
	assert_refused("cs/perod=1/", "Did you mean 'period'?");
	assert_refused("cs/period/", "needs a value");
	assert_refused("cs/period=0/", "does not fit");
	assert_refused("cs/period=ten/", "takes a number");
	assert_refused("cs/period=1,freq=2/", "Keep one");
	assert_refused("cs/max-stack=65536/", "does not fit");
	assert_refused("cs/call-graph=all/", "fp, dwarf, lbr or no");
}

static void pmu_terms(void **state UNUSED)
{
	const struct evsel *evsel = parse("cpu/event=0xabc,umask=2,inv,ldlat=30,config2=7,late=5/k");

	assert_int_equal(evsel->attr.type, 4);
	assert_int_equal(evsel->attr.config, 0xa008002bc);
	assert_int_equal(evsel->attr.config1, 30);
	assert_int_equal(evsel->attr.config2, 7);
	assert_int_equal(evsel->storage.words[ATTR_CONFIG3_OFFSET / sizeof(u64)], 0x50);
	assert_true(evsel->attr.exclude_user);
	assert_events("cpu//,cpu/r1a8/,cpu/instructions/", "cpu//=4:0 cpu/r1a8/=4:1a8 cpu/instructions/=0:1");
	assert_refused("cpu/event=0x1000/", "0 to 4095");
	assert_refused("cpu/umsk=1/", "Did you mean 'umask'?");
	assert_refused("cpu/mem-lods/", "Did you mean 'mem-loads'?");
	assert_refused("cpi/event=1/", "Did you mean 'cpu'?");
	assert_refused("cpu/cs/", "no term or event 'cs'");
}

static void sysfs_events(void **state UNUSED)
{
	assert_events("mem-loads:p,MEM-LOADS,cpu/mem-loads/", "mem-loads:p=4:1cd MEM-LOADS=4:1cd cpu/mem-loads/=4:1cd");
	assert_int_equal(at(0)->attr.config1, 3);
	assert_int_equal(parse("cpu/ldlat=8,mem-loads/")->attr.config1, 8);
	assert_int_equal(parse("mem-loads/ldlat=8/")->attr.config1, 8);
	assert_int_equal(parse("cpu/per-lane,umask=2/")->attr.config, 0x201);
	assert_events("imc/reads/", "uncore_imc_0/reads/=20:4@0 uncore_imc_1/reads/=21:4@0");
	assert_events("reads", "uncore_imc_0/reads/=20:4@0 uncore_imc_1/reads/=21:4@0");
	assert_refused("per-lane", "needs a value for 'umask'");
	assert_refused("cpu/mem-loads,per-lane/", "both events");
	assert_refused("mem-loads.scale", "no event");
}

static void groups(void **state UNUSED)
{
	assert_events("cs,pair{cycles, faults:k}:uD,{dummy}", "cs=1:3 cycles=0:0 +faults:k=1:2 dummy=1:9");
	assert_string_equal(at(1)->group_name, "pair");
	assert_int_equal(at(1)->group_size, 2);
	assert_true(at(1)->attr.exclude_kernel && at(1)->attr.pinned);
	assert_false(at(2)->attr.exclude_kernel || at(2)->attr.exclude_user || at(2)->attr.pinned);
	assert_int_equal(parse("{cycles:p,cs}:pp")->attr.precise_ip, 3);
	assert_refused("{cycles,cs:D}", "whole group");
}

static void later_arguments_append(void **state UNUSED)
{
	struct error err;

	parse("cs");
	assert_int_equal(parse_events(&evlist, "{faults,dummy}", &err), 0);
	assert_int_equal(at(2)->index, 2);
	assert_ptr_equal(at(2)->leader, at(1));
}

static void hybrid_cpus(void **state UNUSED)
{
	use_machine("absent");
	assert_refused("cpu/event=1/", "no hardware counters");
	use_machine("hybrid");
	assert_refused("cpu/event=1/", "Use 'cpu_atom' or 'cpu_core'.");
	assert_events("cycles:u,cs", "cpu_atom/cycles/u=0:a00000000@234 cpu_core/cycles/u=0:400000000@01 cs=1:3");
	assert_events("r3c/period=5/", "cpu_atom/r3c,period=5/=10:3c@234 cpu_core/r3c,period=5/=4:3c@01");
	assert_events("cpu_atom/LLC-loads/,slots", "cpu_atom/LLC-loads/=3:a00000002@234 cpu_core/slots/=4:400@01");
	assert_events("{instructions,slots,cs}",
	              "cpu_atom/instructions/=0:a00000001@234 +cs=1:3@234 "
	              "cpu_core/instructions/=0:400000001@01 +cpu_core/slots/=4:400@01 +cs=1:3@01");
}

static void assert_breakpoint(const char *text, const char *symbol, u64 address, u64 length, u32 access)
{
	const struct evsel *evsel = parse(text);

	assert_int_equal(evsel->attr.type, PERF_TYPE_BREAKPOINT);
	assert_string_equal(evsel->request.breakpoint_symbol ?: "", symbol);
	assert_int_equal(evsel->attr.bp_addr, address);
	assert_int_equal(evsel->attr.bp_len, length);
	assert_int_equal(evsel->attr.bp_type, access);
}

static void breakpoints(void **state UNUSED)
{
	assert_breakpoint("mem:0xffffffff81000000", "", 0xffffffff81000000, 0, HW_BREAKPOINT_RW);
	assert_breakpoint("mem:4096/2:w:u,cs", "", 4096, 2, HW_BREAKPOINT_W);
	assert_true(at(0)->attr.exclude_kernel && evsel__is_software(at(1), PERF_COUNT_SW_CONTEXT_SWITCHES));
	assert_breakpoint("mem:main:x", "main", 0, 0, HW_BREAKPOINT_X);
	assert_breakpoint("mem:jiffies:k", "jiffies", 0, 0, HW_BREAKPOINT_RW);
	assert_breakpoint("mem:app::Stats::hits+0x10/4:r/name=hits/", "app::Stats::hits", 16, 4, HW_BREAKPOINT_R);
	assert_string_equal(at(0)->name, "hits");
	assert_refused("mem:", "an address or a symbol");
	assert_refused("mem:0x10g", "not an address");
	assert_refused("mem:total+x", "not an offset");
	assert_refused("mem:0x10/0", "not a breakpoint length");
	assert_refused("mem:0x10:ww", "not an access mode");
}

static void malformed_text(void **state UNUSED)
{
	static const char *const texts[] = {
		"",      ",",      "cs,",  "cs:",   "{cs",         "{}",          "cs}",
		"cs cs", "{{cs}}", "cpu/", "cs/,/", "cs/name='a/", "cs/period=/", "{cs}:"
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_refused(texts[i], "expected");
	assert_refused("cs,cylces", "Did you mean 'cycles'?");
	assert_refused("LLC-laod-misses", "Did you mean 'LLC-load-misses'?");
	assert_refused("r12345678123456789", "no event");
}

static void tracepoints(void **state UNUSED)
{
	auto_free char *tracefs = need_tracefs();
	auto_free char *id = read_linef("%s/events/sched/sched_switch/id", tracefs);
	const struct evsel *evsel = parse("sched:sched_switch/period=3/k");

	assert_string_equal(evsel->name, "sched:sched_switch");
	assert_int_equal(evsel->attr.type, PERF_TYPE_TRACEPOINT);
	assert_int_equal(evsel->attr.config, atoi(id));
	assert_true(evsel->attr.sample_period == 3 && evsel->attr.exclude_user);
	parse("{sig?al:signal_*:k}");
	assert_string_equal(at(0)->name, "signal:signal_deliver");
	assert_string_equal(at(1)->name, "signal:signal_generate");
	assert_true(at(1)->attr.exclude_user && at(1)->leader == at(0));
	assert_refused("sched:sched_swich", "Did you mean 'sched:sched_switch'?");
	assert_refused("kmem:sched_switch", "Did you mean 'sched:sched_switch'?");
	assert_refused("sched_switch", "Did you mean 'sched:sched_switch'?");
	assert_refused("sched:nothing*", "no tracepoint");
	assert_refused("cylces:u", "Did you mean 'cycles'?");
	assert_refused("mem-loads:z", "not a set of modifiers");
}

static void filters(void **state UNUSED)
{
	struct error err;

	parse("cs,faults")->attr.type = PERF_TYPE_TRACEPOINT;
	assert_int_equal(parse_filter(&evlist, 0, "a == 1", &err), -1);
	assert_non_null(strstr(err.text, "'faults' is not one"));
	assert_int_equal(parse_filter(&evlist, 2, "a == 1", &err), -1);
	at(1)->attr.type = PERF_TYPE_TRACEPOINT;
	assert_int_equal(parse_filter(&evlist, 1, " ", &err), -1);
	assert_int_equal(parse_filter(&evlist, 1, "a == 1", &err), 0);
	assert_int_equal(parse_filter(&evlist, 1, "b || c", &err), 0);
	assert_null(at(0)->filter);
	assert_string_equal(at(1)->filter, "(a == 1) && (b || c)");
}

static void branch_filters(void **state UNUSED)
{
	struct error err;
	u64 bits;

	assert_int_equal(parse_branch_filter("any_call,u", &bits, &err), 0);
	assert_int_equal(bits, PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_USER);
	assert_int_equal(parse_branch_filter("k", &bits, &err), 0);
	assert_int_equal(bits, PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_KERNEL);
	assert_int_equal(parse_branch_filter("", &bits, &err), -1);
	assert_int_equal(parse_branch_filter("any_cal", &bits, &err), -1);
	assert_non_null(strstr(err.text, "Did you mean 'any_call'?"));
}

static void the_kernel_counts_a_parsed_breakpoint(void **state UNUSED)
{
	static volatile u64 watched;
	char text[64];
	u64 hits = 0;

	snprintf(text, sizeof(text), "mem:%p/8:w:u", (void *)&watched);

	struct perf_event_attr *attr = &parse(text)->attr;

	attr->size = sizeof(*attr);

	const int fd = (int)syscall(SYS_perf_event_open, attr, 0, -1, -1, 0);

	if (fd < 0 && errno != EINVAL) {
		print_message("skipped: cannot set a breakpoint: %s\n", strerror(errno));
		skip();
	}
	for (u64 i = 0; i < 25; i++)
		watched = i;
	assert_int_equal(read(fd, &hits, sizeof(hits)), sizeof(hits));
	assert_int_equal(hits, 25);
	close(fd);
}

#define ON_PLAIN_MACHINE(function) cmocka_unit_test_setup(function, use_plain_machine)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_PLAIN_MACHINE(builtin_events),
		ON_PLAIN_MACHINE(modifiers),
		ON_PLAIN_MACHINE(common_terms),
		ON_PLAIN_MACHINE(pmu_terms),
		ON_PLAIN_MACHINE(sysfs_events),
		ON_PLAIN_MACHINE(groups),
		ON_PLAIN_MACHINE(later_arguments_append),
		ON_PLAIN_MACHINE(hybrid_cpus),
		ON_PLAIN_MACHINE(breakpoints),
		ON_PLAIN_MACHINE(malformed_text),
		ON_PLAIN_MACHINE(tracepoints),
		ON_PLAIN_MACHINE(filters),
		ON_PLAIN_MACHINE(branch_filters),
		ON_PLAIN_MACHINE(the_kernel_counts_a_parsed_breakpoint),
	};

	return cmocka_run_group_tests(tests, make_sysfs, remove_sysfs);
}
