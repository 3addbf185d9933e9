#include "util/capture/open.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "arch/arch.h"
#include "util/base/text.h"
#include "util/event-parse/names.h"
#include "util/sys/id-set.h"

static int open_attr(const char *name, union attr_storage *storage, pid_t pid, int cpu, int group_fd,
                     unsigned long flags)
{
	storage->attr.size = attr__needed_size(storage);

	const int fd = (int)syscall(SYS_perf_event_open, storage, pid, cpu, group_fd, flags | PERF_FLAG_FD_CLOEXEC);
	const int cause = errno;

	if (log_level.verbose >= 2) {
		auto_outbuf struct outbuf fields = { 0 };

		attr__format(&storage->attr, " ", "\n  ", &fields);
		pr_debug2("perf_event_attr of %s:\n  %s", name, outbuf__string(&fields));
	}
	pr_debug("sys_perf_event_open: %s  pid %d  cpu %d  group_fd %d  flags %#lx = %d%s%s", name, pid, cpu, group_fd,
	         flags, fd, fd < 0 ? ": " : "", fd < 0 ? strerror(cause) : "");
	errno = cause;
	return fd;
}

/* Before Linux 6.6, Arm's driver takes no PMU in a generic event. A CPU picks the PMU, and so does a code of its own.
 */
static bool pick_pmu_otherwise(const struct evsel *evsel, int cpu, struct perf_event_attr *attr)
{
	if (cpu < 0)
		return builtin_event__use_own_code(attr);
	attr->config &= PERF_HW_EVENT_MASK;
	return id_set__contains(&evsel->cpus, cpu);
}

int open_event(const struct evsel *evsel, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
	union attr_storage storage = evsel->storage;
	struct perf_event_attr *attr = &storage.attr;
	int fd = open_attr(evsel->name, &storage, pid, cpu, group_fd, flags), cause = errno;

	if (fd < 0 && cause == ENOENT && evsel__bound_pmu(evsel) && pick_pmu_otherwise(evsel, cpu, attr)) {
		fd = open_attr(evsel->name, &storage, pid, cpu, group_fd, flags);
		cause = errno;
	}

	/* Apple's PMU cannot count in guests, and wants that said. Others, such as AMD's IBS, refuse the bit. */
	if (fd < 0 && cause == EOPNOTSUPP && !attr->exclude_guest && !attr->exclude_host) {
		attr->exclude_guest = 1;
		fd = open_attr(evsel->name, &storage, pid, cpu, group_fd, flags);
	}
	errno = cause;
	return fd;
}

int evsel__apply_filter(const struct evsel *evsel, int fd, struct error *err)
{
	if (!evsel->filter || !ioctl(fd, PERF_EVENT_IOC_SET_FILTER, evsel->filter))
		return 0;
	error__format(err, errno,
	              "the kernel rejects the filter '%s' for %s. Check its field names against the "
	              "tracepoint's format file, and its quotes.",
	              evsel->filter, evsel->name);
	return -1;
}

enum feature_of_kernel {
	COUNTS_LOST,
	REMOVE_ON_EXEC,
	MMAP_BUILD_IDS,
	KSYMBOLS,
	WEIGHT_PARTS,
	COMM_EXEC,
	OPTIONAL_FEATURES
};

static void set_feature(struct perf_event_attr *attr, enum feature_of_kernel feature, bool on)
{
	if (feature == COUNTS_LOST)
		attr->read_format =
			on ? attr->read_format | PERF_FORMAT_LOST : attr->read_format & ~(u64)PERF_FORMAT_LOST;
	else if (feature == REMOVE_ON_EXEC)
		attr->remove_on_exec = on;
	else if (feature == MMAP_BUILD_IDS)
		attr->build_id = on;
	else if (feature == WEIGHT_PARTS && on)
		attr->sample_type |= PERF_SAMPLE_WEIGHT_STRUCT;
	else if (feature == WEIGHT_PARTS)
		attr->sample_type ^= attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT
		                             ? PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT
		                             : 0;
	else if (feature == KSYMBOLS)
		attr->ksymbol = on;
	else
		attr->comm_exec = on;
}

/* Probes with a user-mode event on ourselves, which any user who may profile at all may open. */
static bool kernel_rejects(enum feature_of_kernel first, enum feature_of_kernel end)
{
	struct evsel probe = {
		.attr = { .type = PERF_TYPE_SOFTWARE,
		          .config = PERF_COUNT_SW_DUMMY,
		          .disabled = 1,
		          .exclude_kernel = 1,
		          .exclude_hv = 1 },
		.name = "feature probe",
	};

	for (enum feature_of_kernel feature = first; feature < end; feature++)
		set_feature(&probe.attr, feature, true);

	auto_close const int fd = open_event(&probe, 0, -1, -1, 0);

	return fd < 0 && errno == EINVAL;
}

void evlist__fit_kernel(struct evlist *evlist)
{
	if (!kernel_rejects(0, OPTIONAL_FEATURES))
		return;
	for (enum feature_of_kernel feature = 0; feature < OPTIONAL_FEATURES; feature++) {
		if (!kernel_rejects(feature, feature + 1))
			continue;
		evlist_for_each(evsel, evlist)
			set_feature(&evsel->attr, feature, false);
	}
}

static void limit_to_user_mode(struct evsel *evsel)
{
	const char *name = evsel->name;
	const bool has_modifiers = evsel->attr.type != PERF_TYPE_BREAKPOINT && strpbrk(name, ":/");

	evsel->attr.exclude_kernel = evsel->attr.exclude_hv = 1;
	if (evsel->attr.type != PERF_TYPE_TRACEPOINT)
		evsel__set_name(evsel, xasprintf("%s%su", name, has_modifiers ? "" : ":"));
}

bool evsel__concede(struct evsel *evsel, int code)
{
	struct perf_event_attr *attr = &evsel->attr;
	const u64 optional_registers = attr->sample_stack_user ? arch__find(NULL)->optional_unwind_registers : 0;
	const bool denied = code == EACCES || code == EPERM;

	if (denied && !attr->exclude_kernel && !evsel->request.privilege && !watches_kernel_address(evsel)) {
		limit_to_user_mode(evsel);
	} else if (denied && attr->exclude_kernel && (attr->sample_type & PERF_SAMPLE_CALLCHAIN) &&
	           !attr->exclude_callchain_kernel) {
		attr->exclude_callchain_kernel = 1;
	} else if (denied && attr->ksymbol) {
		attr->ksymbol = 0;
	} else if (!denied && (attr->sample_regs_user & optional_registers)) {
		attr->sample_regs_user &= ~optional_registers;
	} else if (!denied && evsel->request.max_precise && attr->precise_ip) {
		attr->precise_ip--;
	} else if (code == EINVAL && attr->inherit && (attr->sample_type & PERF_SAMPLE_READ)) {
		if (evsel->leader == evsel)
			pr_warning(
				"this kernel cannot read a group in child tasks, so %s samples only the first threads.",
				evsel->name);
		attr->inherit = 0;
	} else {
		return false;
	}
	return true;
}

void close_all(int_vec *fds)
{
	vec_for_each(fd, fds)
		close(*fd);
	vec_free(fds);
}

/* Returns the errno of a refusal, and leaves `*evsel` at the event that was refused. */
static int try_group(struct evsel *const **evsel, u32 count, pid_t tid, int cpu, int_vec *test_fds)
{
	auto_close_all int_vec fds = { 0 };
	int leader_fd = -1;

	for (; count; count--, ++*evsel) {
		struct evsel *member = **evsel;
		int fd;

		if (member->request.max_precise && member->attr.sample_period)
			member->attr.precise_ip = 3;
		if (member->leader->request.sample_read)
			member->attr.inherit &= member->leader->attr.inherit;
		while ((fd = open_event(member, tid, cpu, leader_fd, 0)) < 0) {
			const int code = errno;

			if (code == ESRCH || !evsel__concede(member, code))
				return code;
		}
		leader_fd = leader_fd < 0 ? fd : leader_fd;
		if (test_fds && member->attr.type == PERF_TYPE_TRACEPOINT && fd < sysconf(_SC_OPEN_MAX) / 4)
			vec_push(test_fds, fd);
		else
			vec_push(&fds, fd);
	}
	return 0;
}

int evsels__settle(struct evsel *const *evsels, u32 count, const struct target *target, int_vec *test_fds,
                   struct error *err)
{
	const int cpu = evsels[0]->cpus.count ? evsels[0]->cpus.items[0] : target->cpus.items[0];
	auto_vec int_vec tids = { 0 };
	struct evsel *const *at = evsels;
	pid_t tried = 0;
	int code = ESRCH;

	for (u32 i = 0; i < count; i++) {
		if (evsels[i]->counting.tool)
			return error__set(err, "%s cannot be sampled: only perf stat measures it.", evsels[i]->name);
	}

	/* Some of a user's processes may be off limits, and are skipped. */
	if (target->kind == TARGET_USER)
		id_set__add(&tids, getpid());
	else
		target__threads(target, &tids);
	for (size_t i = 0; i < tids.count && code == ESRCH; i++) {
		at = evsels;
		code = try_group(&at, count, tried = tids.items[i], cpu, test_fds);
	}
	return code ? explain_refusal(*at, tried, code, err) : 0;
}
