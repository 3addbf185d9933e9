#include "util/capture/open.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "util/base/text.h"
#include "util/sys/id-set.h"

int open_event(const struct evsel *evsel, pid_t pid, int cpu, int group_fd, unsigned long flags)
{
	union attr_storage storage = evsel->storage;

	storage.attr.size = attr__needed_size(&storage);

	const int fd =
		(int)syscall(SYS_perf_event_open, &storage.attr, pid, cpu, group_fd, flags | PERF_FLAG_FD_CLOEXEC);
	const int cause = errno;

	if (log_level.verbose >= 2) {
		struct outbuf fields = { 0 };

		attr__format(&evsel->attr, " ", "\n  ", &fields);
		pr_debug2("perf_event_attr of %s:\n  %s", evsel->name, outbuf__string(&fields));
		outbuf__free(&fields);
	}
	pr_debug("sys_perf_event_open: %s  pid %d  cpu %d  group_fd %d  flags %#lx = %d%s%s", evsel->name, pid, cpu,
	         group_fd, flags, fd, fd < 0 ? ": " : "", fd < 0 ? strerror(cause) : "");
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

static bool concede(struct evsel *evsel, int code)
{
	struct perf_event_attr *attr = &evsel->attr;
	const bool denied = code == EACCES || code == EPERM;

	if (denied && !attr->exclude_kernel && !evsel->request.privilege && !watches_kernel_address(evsel)) {
		limit_to_user_mode(evsel);
	} else if (denied && attr->exclude_kernel && (attr->sample_type & PERF_SAMPLE_CALLCHAIN) &&
	           !attr->exclude_callchain_kernel) {
		attr->exclude_callchain_kernel = 1;
	} else if (denied && attr->ksymbol) {
		attr->ksymbol = 0;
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

static int try_once(const struct evsel *evsel, const int_vec *tids, int cpu, pid_t *tried, int_vec *test_fds)
{
	errno = ESRCH;
	for (size_t i = 0; i < tids->count && errno == ESRCH; i++) {
		const int fd = open_event(evsel, *tried = tids->items[i], cpu, -1, 0);

		if (fd < 0)
			continue;
		if (test_fds && evsel->attr.type == PERF_TYPE_TRACEPOINT && fd < sysconf(_SC_OPEN_MAX) / 4)
			vec_push(test_fds, fd);
		else
			close(fd);
		return 0;
	}
	return errno;
}

int evsel__settle(struct evsel *evsel, const struct target *target, int_vec *test_fds, struct error *err)
{
	const int cpu = evsel->cpus.count ? evsel->cpus.items[0] : target->cpus.items[0];
	int_vec tids = { 0 };
	pid_t tried = 0;
	int code;

	if (evsel->counting.tool)
		return error__set(err, "%s cannot be sampled: only perf stat measures it.", evsel->name);

	/* Some of a user's processes may be off limits, and are skipped. */
	if (target->kind == TARGET_USER)
		id_set__add(&tids, getpid());
	else
		target__threads(target, &tids);
	if (evsel->request.max_precise)
		evsel->attr.precise_ip = 3;
	while ((code = try_once(evsel, &tids, cpu, &tried, test_fds)) && concede(evsel, code))
		;
	vec_free(&tids);
	return code ? explain_refusal(evsel, tried, code, err) : 0;
}
