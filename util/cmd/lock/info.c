#include "util/cmd/lock/info.h"

#include "util/cmd/lock/contention.h"

static void consume_twice(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	const struct consumer *both = context;

	both[0].sample(both[0].context, worker, event, sample);
	both[1].sample(both[1].context, worker, event, sample);
}

static void see_record_twice(void *context, struct worker *worker, const struct event *event,
                             const struct sample *sample)
{
	const struct consumer *both = context;

	both[0].record(both[0].context, worker, event, sample);
	both[1].record(both[1].context, worker, event, sample);
}

static int by_id(const void *a, const void *b)
{
	return COMPARE(((const struct lock_row *)a)->id, ((const struct lock_row *)b)->id);
}

static int by_name(const void *left, const void *right)
{
	const struct lock_row *a = left, *b = right;

	return strcmp(a->name, b->name) ?: COMPARE(a->address, b->address);
}

int lock_info__format(struct session *session, bool threads, bool locks, struct outbuf *out, struct error *err)
{
	const struct lock_options options = { .counts_acquisitions = true };
	auto_struct(contention) by_thread = { .options = &options, .rows.grouping = LOCKS_BY_THREAD };
	auto_struct(contention) by_lock = { .options = &options, .rows.grouping = LOCKS_BY_ADDRESS };
	struct consumer both[] = { contention__consumer(&by_thread), contention__consumer(&by_lock) };
	const struct consumer consumer = {
		.context = both, .sample = consume_twice, .record = see_record_twice, .ordered = true
	};

	if (session__run(session, &consumer, err) || contention__check_events(&by_lock, session, err))
		return -1;
	vec_sort(&by_thread.rows.all, by_id);
	vec_sort(&by_lock.rows.all, by_name);
	if (threads) {
		outbuf__puts(out, " Thread ID: comm\n");
		vec_for_each(row, &by_thread.rows.all)
			outbuf__printf(out, "%10d: %s\n", row->id, row->name);
	}
	if (locks) {
		outbuf__printf(out, "%sAddress of instance: name of class\n", threads ? "\n" : "");
		vec_for_each(row, &by_lock.rows.all)
			outbuf__printf(out, " %#" PRIx64 ": %s\n", row->address, row->name);
	}
	return 0;
}
