#include "util/cmd/kvm/stat.h"

#include "util/cmd/kvm/watch.h"
#include "util/sys/id-set.h"

int kvm_stat__report(struct kvm_stat *stat, struct cli *cli, struct outbuf *out, struct error *err)
{
	if ((stat->kvm.pid_list && id_set__parse(&stat->kvm.pids, stat->kvm.pid_list, "process ids", err)) ||
	    analysis__prepare(&stat->analysis, cli, err))
		return -1;

	struct kvm_exits exits = { .options = &stat->kvm };
	const struct consumer consumer = kvm_exits__consumer(&exits);
	const char *path = stat->inputs.count ? *stat->inputs.items : kvm_sides__recording(&stat->sides);
	struct session *session = analysis__open(&stat->analysis, path, err);
	const bool failed =
		!session || session__run(session, &consumer, err) || kvm_exits__check_events(&exits, session, err);

	session__delete(session);
	if (!failed)
		kvm_exits__format(&exits, out);
	kvm_exits__free(&exits);
	return failed ? -1 : 0;
}

int kvm_stat__watch(struct kvm_stat *stat, struct cli *cli, char *const *command, int *status, struct error *err)
{
	struct kvm_exits exits = { .options = &stat->kvm };
	const struct consumer consumer = kvm_exits__consumer(&exits);
	struct live live = { 0 };

	stat->target.pids = stat->kvm.pid_list;

	const bool failed = options__set(sampling_option_table, &stat->sampling, "event", KVM_EVENTS, err) ||
	                    analysis__prepare(&stat->analysis, cli, err) ||
	                    live__open(&live, cli, &stat->analysis, &stat->sampling, &stat->target, command, err) ||
	                    kvm_exits__check_events(&exits, live.session, err) || live__start(&live, &consumer, err) ||
	                    kvm_exits__watch(&exits, &live, (u64)stat->interval * NSEC_PER_SEC, err);

	*status = sampler__stop_workload(&live.sampler);
	live__close(&live);
	kvm_exits__free(&exits);
	return failed ? -1 : 0;
}

void kvm_stat__free(struct kvm_stat *stat)
{
	vec_free(&stat->kvm.pids);
	string_vec__free(&stat->inputs);
	evlist__free(&stat->sampling.evlist);
	analysis__free(&stat->analysis);
}
