#include "util/cmd/top/top.h"

#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/base/text.h"
#include "util/capture/mapped-file.h"
#include "util/capture/open.h"

#define ROUND_NS (100 * NSEC_PER_MSEC)

/* Until there is something to show. */
#define FIRST_INTERVAL_NS (400 * NSEC_PER_MSEC)
#define KEPT_EIGHTHS 7

/* For fewer, a second thread would cost more than it saves. */
#define CPUS_PER_THREAD 32

/* A program may well have a function of such a name, and the kernel may call one for a task. */
static bool is_idle(struct worker *worker, const struct event *event, const struct sample *sample)
{
	if (sample->tid || sample->cpumode != PERF_RECORD_MISC_KERNEL)
		return false;

	const struct frame *frame = resolver__sample_frame(worker->resolver, event->task, sample);

	return frame->symbol && frame->dso->identity.kind == DSO_KERNEL &&
	       (strstr(frame->symbol->raw_name, "idle") || strstr(frame->symbol->raw_name, "halt"));
}

static void add_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	const struct top *top = context;
	struct top_counts *counts = &top->counts[worker->index];

	if (top->paused)
		return;
	if (is_idle(worker, event, sample)) {
		counts->idle++;
		return;
	}
	counts->samples++;
	counts->kernel += cpumode_is_kernel(sample->cpumode);
	profile__add_sample(top->report.profile, worker, event, sample);
}

static bool is_at_its_path(const struct mapping *mapping)
{
	auto_free char *theirs = xasprintf("/proc/%u/root%s", mapping->pid, mapping->path);
	struct stat here, there;

	return !stat(mapping->path, &here) &&
	       (stat(theirs, &there) || (here.st_dev == there.st_dev && here.st_ino == there.st_ino));
}

/* A file in a container, or a deleted one, can be reached only while its process lives. */
static struct dso *hold_mapped_file(void *context, const struct mapping *mapping, UNUSED u64 time,
                                    struct dso_identity *identity)
{
	struct top *top = context;
	struct dso *dso = dsos__get(&top->options->analysis.dsos, identity);

	if (dso->index < top->dsos_seen)
		return dso;
	top->dsos_seen = dso->index + 1;
	if (identity->kind == DSO_FILE && !dso->options->symfs && !is_at_its_path(mapping)) {
		auto_close const int fd = open_mapped_file(mapping, -1);
		struct elf_file *file = fd < 0 ? NULL : elf_file__from_fd(fd, mapping->path);

		if (file)
			dso__adopt_image(dso, file);
	}
	return dso;
}

static bool may_watch_cpus(void)
{
	const struct evsel dummy = {
		.attr = { .type = PERF_TYPE_SOFTWARE,
		          .config = PERF_COUNT_SW_DUMMY,
		          .disabled = 1,
		          .exclude_kernel = 1 },
		.name = "dummy",
	};
	auto_close const int fd = open_event(&dummy, -1, MAX(sched_getcpu(), 0), -1, 0);

	return fd >= 0 || (errno != EACCES && errno != EPERM);
}

static int open_events(struct top *top, struct error *err)
{
	struct top_options *options = top->options;
	struct target_options target = options->target;
	char uid[16];

	top->own_processes_only =
		!target_options__name_tasks(&target) && !target.all_cpus && !target.cgroups.count && !may_watch_cpus();
	if (top->own_processes_only) {
		snprintf(uid, sizeof(uid), "%u", getuid());
		target.user = uid;
	}

	static char *const no_command[] = { NULL };

	if (sampler__prepare(&top->live.sampler, no_command, false, err))
		return -1;
	return sampler__open(&top->live.sampler, &options->sampling, &target, options->command_line, err);
}

int top__threads(size_t cpus)
{
	return 1 + (int)(cpus / CPUS_PER_THREAD);
}

int top__start(struct top *top, struct top_options *options, struct error *err)
{
	*top = (struct top){ .options = options, .live.round_ns = ROUND_NS };

	options->analysis.dsos.options.download = NULL;
	if (open_events(top, err))
		return -1;
	if (options->analysis.session.jobs <= 0)
		options->analysis.session.jobs = top__threads(top->live.sampler.target.cpus.count);
	live__make_session(&top->live, &options->analysis);

	struct session *session = top->live.session;

	session->machine.identify_mapping = hold_mapped_file;
	session->machine.pools_generated_code = true;
	session->machine.context = top;
	top->counts = xcalloc((size_t)session->threads, sizeof(*top->counts));
	if (report__attach(&top->report, &options->request, session, err) ||
	    live__start(&top->live, &(struct consumer){ .context = top, .sample = add_sample }, err) ||
	    session__sync(session, false, err))
		return -1;
	profile__update(top->report.profile, session, 0);
	top->last_update_ns = monotonic_ns();
	top->next_update_ns = top->last_update_ns + MIN(FIRST_INTERVAL_NS, options->interval_ns);
	return 0;
}

static void update(struct top *top)
{
	struct session *session = top->live.session;
	const u64 now = monotonic_ns();

	profile__update(top->report.profile, session, top->options->zero ? 0 : KEPT_EIGHTHS);

	/* A burst of records must not leave its memory behind for good. */
	malloc_trim(0);
	top->last = (struct top_counts){ 0 };
	for (int i = 0; i < session->threads; i++) {
		top->last.samples += top->counts[i].samples;
		top->last.kernel += top->counts[i].kernel;
		top->last.idle += top->counts[i].idle;
		top->counts[i] = (struct top_counts){ 0 };
	}
	top->lost_in_interval = session__lost_samples(session) - top->lost;
	top->lost += top->lost_in_interval;
	top->last_interval_ns = now - top->last_update_ns;
	top->last_update_ns = now;
	top->next_update_ns = now + MIN(top->options->interval_ns,
	                                top->report.profile->tree.count > 1 ? UINT64_MAX : FIRST_INTERVAL_NS);
}

static void suspend(void *sampler)
{
	runtimes__suspend(((struct sampler *)sampler)->runtimes);
}

enum top_news top__wait(struct top *top, struct keyboard *keyboard, bool may_update)
{
	const bool updates = may_update && !top->paused;
	const u64 now = monotonic_ns();

	keyboard->suspend = suspend;
	keyboard->context = &top->live.sampler;
	if (!live__pump(&top->live, keyboard->fd, updates ? MAX(top->next_update_ns, now) - now : NSEC_PER_SEC)) {
		struct error ignored;

		top->target_ended = !top->live.sampler.interrupted;
		if (top->target_ended && updates && !live__finish(&top->live, &ignored))
			update(top);
		return TOP_OVER;
	}

	const bool is_due = updates && monotonic_ns() >= top->next_update_ns;

	if (is_due || !top->last_interval_ns)
		machine__name_generated_code(&top->live.session->machine);
	if (!is_due)
		return TOP_NOTHING;
	update(top);
	return TOP_UPDATED;
}

int top__parse_interval(const char *text, u64 *ns, struct error *err)
{
	u64 parsed;

	if (!parse_duration(text, NSEC_PER_SEC, &parsed) || parsed < ROUND_NS)
		return error__set(err, "the time between updates must be at least 0.1 seconds, not '%s'.", text);
	*ns = parsed;
	return 0;
}

int top__set_interval(struct top *top, const char *text, struct error *err)
{
	if (top__parse_interval(text, &top->options->interval_ns, err))
		return -1;
	top->next_update_ns = top->last_update_ns + top->options->interval_ns;
	return 0;
}

bool top__handle_key(struct top *top, int key)
{
	struct top_options *options = top->options;
	bool *setting = key == 'z'   ? &options->zero
	                : key == 'K' ? &options->hide_kernel
	                : key == 'U' ? &options->hide_user
	                : key == 'f' ? &top->paused
	                             : NULL;

	if (setting)
		*setting = !*setting;
	if (key == 'f') {
		top->last_update_ns = monotonic_ns();
		top->next_update_ns = top->last_update_ns + options->interval_ns;
	}
	return setting;
}

void top__stop(struct top *top)
{
	live__close(&top->live);
	report__free(&top->report);
	free(top->counts);
}
