#include "util/record/tap.h"

#include <sys/mman.h>

#include "util/base/signals.h"
#include "util/capture/open.h"
#include "util/capture/sleepers.h"
#include "util/capture/synthesize.h"
#include "util/machine/guest-kernel.h"
#include "util/record/describe.h"

static void watch_signals(void)
{
	static const int watched[] = { SIGINT, SIGTERM, SIGCHLD };

	for (size_t i = 0; i < ARRAY_SIZE(watched); i++)
		signals__watch(watched[i]);

	signals__watch_unless_ignored(SIGHUP);

	/* Both come back as write errors. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

int tap__prepare(struct tap *tap, char *const *command, bool stdout_is_taken, struct error *err)
{
	backlog__init(&tap->backlog, &tap->header.evlist);
	if (*command && workload__prepare(&tap->workload, command, stdout_is_taken, err))
		return -1;
	watch_signals();
	return 0;
}

int tap__open(struct tap *tap, struct sampling *sampling, const struct target_options *target,
              const string_vec *command_line, struct error *err)
{
	tap->sampling = sampling;
	if (target__init(&tap->target, target, tap->workload.pid, err) ||
	    sampling__open(sampling, &tap->header.evlist, &tap->target, target, &tap->workload, &tap->capture, err))
		return -1;
	return describe_recording(&tap->header, command_line, err);
}

/* Upstream names no guest code in a recording that lacks this map. */
static void synthesize_guest_kernel(const struct synthesizer *synthesizer, u64 start)
{
	const struct mapping mapping = { .start = start,
		                         .length = UINT64_MAX - start,
		                         .pgoff = start,
		                         .prot = PROT_READ | PROT_EXEC,
		                         .cpumode = PERF_RECORD_MISC_GUEST_KERNEL,
		                         .path = GUEST_KERNEL_NAME "_text" };

	if (start)
		synthesize_mapping(synthesizer, &mapping);
}

static void synthesize_start(struct tap *tap)
{
	const struct sampling *sampling = tap->sampling;
	const struct evlist *evlist = &tap->header.evlist;
	const struct workload *workload = &tap->workload;
	struct outbuf records = { 0 };
	struct synthesizer synthesizer = {
		.layout = evlist__at(evlist, 0),
		.out = &records,
		.data_maps = sampling->addresses || (evlist__sample_types(evlist) & PERF_SAMPLE_STACK_USER),
		.inodes_only = sampling->build_ids_in_maps == TRISTATE_OFF,
	};

	synthesize_id_index(&synthesizer, &tap->capture);
	if (evlist__samples_kernel(evlist) && !synthesize_kernel(&synthesizer))
		pr_warning("the kernel's addresses are hidden, so its samples will have no names.\n%s",
		           how_to_see_kernel_addresses());
	synthesize_guest_kernel(&synthesizer, sampling->guest_kernel_start);
	if (tap->target.kind == TARGET_COMMAND && !workload->held_after_exec)
		synthesize_comm(&synthesizer, workload->pid, workload->pid, "perf-exec");
	else
		synthesize_tasks(&synthesizer, &tap->target);
	record__end(&records, record__begin(&records, RECORD_FINISHED_INIT, 0));
	backlog__add_all(&tap->backlog, &records);
	synthesizer__free(&synthesizer);
	outbuf__free(&records);
}

static void add_sleepers(struct tap *tap)
{
	struct outbuf records = { 0 };

	synthesize_sleepers(evlist__off_cpu(&tap->header.evlist), &tap->target, &records);
	backlog__add_all(&tap->backlog, &records);
	outbuf__free(&records);
}

int tap__start(struct tap *tap, struct error *err)
{
	const bool on_exec = tap->target.kind == TARGET_COMMAND && !tap->workload.held_after_exec;

	/* Tracking comes first, so that no task or map falls between /proc and the rings. */
	if (!on_exec)
		capture__enable(&tap->capture, true);
	synthesize_start(tap);
	if (!on_exec && !tap->sampling->starts_disabled)
		capture__enable(&tap->capture, false);
	if (tap->sampling->off_cpu && tap->target.kind != TARGET_COMMAND && !tap->sampling->starts_disabled)
		add_sleepers(tap);
	return tap->workload.pid ? workload__start(&tap->workload, err) : 0;
}

bool tap__is_over(struct tap *tap)
{
	tap->interrupted |= signals__take(SIGINT) || signals__take(SIGTERM) || signals__take(SIGHUP);
	return tap->interrupted || (tap->workload.started && workload__has_ended(&tap->workload));
}

static void add_loss_counts(struct tap *tap)
{
	struct outbuf records = { 0 };

	vec_for_each(event, &tap->capture.events) {
		/* A flight recorder drops samples while it is being read, which is no fault. */
		const u64 lost = event->evsel->attr.write_backward ? 0 : capture__lost(&tap->capture, event);

		if (lost)
			synthesize_lost_samples(&records, event, lost);
	}
	backlog__add_all(&tap->backlog, &records);
	outbuf__free(&records);
}

void tap__drain(struct tap *tap, enum block_end end)
{
	if (end == BLOCK_ENDS_ROUND && backlog__bytes(&tap->backlog) > LARGEST_BACKLOG)
		return;
	if (end == BLOCK_ENDS_RECORDING)
		capture__disable(&tap->capture);
	if (tap->places_losses)
		drain_placing_losses(&tap->capture, &tap->backlog, &tap->losses);
	else
		capture__drain(&tap->capture, end != BLOCK_ENDS_ROUND, backlog__add, &tap->backlog);
	if (end == BLOCK_ENDS_RECORDING)
		add_loss_counts(tap);
	backlog__hand_over(&tap->backlog, end);
}

int tap__stop_workload(struct tap *tap)
{
	workload__stop(&tap->workload);

	/* Ctrl-C ends the workload too, and that is how a run is meant to end. */
	return tap->interrupted && tap->workload.status > 128 ? 0 : tap->workload.status;
}

void tap__close(struct tap *tap)
{
	capture__close(&tap->capture);
	if (tap->backlog.filling)
		backlog__free(&tap->backlog);
	vec_free(&tap->losses);
	header__free(&tap->header);
	target__free(&tap->target);
}
