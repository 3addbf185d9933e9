#include "util/record/runtimes.h"

#include "util/base/signals.h"

struct runtimes *runtimes__new(UNUSED const struct capture *capture, UNUSED struct workload *workload,
                               UNUSED bool keeps_copy_size)
{
	return NULL;
}

void runtimes__join(UNUSED struct runtimes *self, UNUSED struct session *session, UNUSED bool is_live,
                    UNUSED bool keeps_names)
{
}

void runtimes__start(UNUSED struct runtimes *self, UNUSED char *const *command, UNUSED const struct outbuf *records)
{
}

void runtimes__see_blocked(UNUSED struct runtimes *self, UNUSED const struct outbuf *samples)
{
}

void runtimes__pause(UNUSED struct runtimes *self, UNUSED bool is_paused)
{
}

void runtimes__end_sampling(UNUSED struct runtimes *self)
{
}

void runtimes__expect_cuts(UNUSED struct runtimes *self)
{
}

u64 runtimes__round_ns(UNUSED const struct runtimes *self, u64 usual)
{
	return usual;
}

void runtimes__suspend(UNUSED struct runtimes *self)
{
	signals__suspend();
}

void runtimes__see_block(UNUSED struct runtimes *self, UNUSED struct block *block)
{
}

void runtimes__synced(UNUSED struct runtimes *self)
{
}

struct unwound_stack runtimes__unwind(UNUSED struct runtimes *self, UNUSED struct worker *worker,
                                      UNUSED const struct task_view *task, UNUSED const struct sample *sample)
{
	abort();
}

void runtimes__put_new_functions(UNUSED struct runtimes *self, UNUSED const struct evsel *evsel,
                                 UNUSED const struct record *sample, UNUSED struct outbuf *out)
{
	abort();
}

void runtimes__begin_file(UNUSED struct runtimes *self)
{
}

void runtimes__delete(UNUSED struct runtimes *self)
{
}
