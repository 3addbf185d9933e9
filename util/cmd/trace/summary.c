#include "util/cmd/trace/summary.h"

#include "util/base/statistics.h"
#include "util/cmd/trace/constants.h"
#include "util/cmd/trace/decoders.h"
#include "util/cmd/trace/lines.h"

struct call_totals {
	const struct syscall *syscall;
	u64 number, calls, errors;
	struct spread times; /* of the calls whose entry was seen */
	u64 total, least, most;
	u64_vec by_errno;
};

void call_totals__add(struct traced_thread *thread, s64 result, u64 duration)
{
	const struct call *call = &thread->call;
	union hashmap_value *slot = hashmap__slot(&thread->totals, (uintptr_t)call->syscall, call->number);

	if (unlikely(!slot->pointer))
		slot->pointer = xmemdup(&(struct call_totals){ .syscall = call->syscall, .number = call->number },
		                        sizeof(struct call_totals));

	struct call_totals *totals = slot->pointer;

	totals->calls++;
	if (is_error(result)) {
		totals->errors++;
		vec_grow_zeroed(&totals->by_errno, (size_t)-result + 1);
		totals->by_errno.items[-result]++;
	}
	if (duration == UNKNOWN_TIME)
		return;
	totals->least = totals->times.count ? MIN(totals->least, duration) : duration;
	totals->most = MAX(totals->most, duration);
	totals->total += duration;
	spread__add(&totals->times, (double)duration);
}

void call_totals__free(struct traced_thread *thread)
{
	hashmap_for_each(entry, &thread->totals) {
		struct call_totals *totals = entry->value.pointer;

		vec_free(&totals->by_errno);
		free(totals);
	}
	hashmap__free(&thread->totals);
}

static double milliseconds(double ns)
{
	return ns / NSEC_PER_MSEC;
}

static void put_row(const struct call_totals *totals, bool with_errors, struct outbuf *out)
{
	const double mean = totals->times.count ? (double)totals->total / (double)totals->times.count : 0;
	const size_t start = out->size;

	outbuf__puts(out, "   ");
	syscall__put_name(totals->syscall, totals->number, out);
	outbuf__fill(out, ' ', 18 - (s64)(out->size - start));
	outbuf__printf(out, " %8" PRIu64 " %6" PRIu64 " %9.3f %9.3f %9.3f %9.3f %9.2f%%\n", totals->calls,
	               totals->errors, milliseconds((double)totals->total), milliseconds((double)totals->least),
	               milliseconds(mean), milliseconds((double)totals->most), spread__percent(&totals->times));
	for (int code = 0; with_errors && code < (int)totals->by_errno.count; code++) {
		const u64 count = totals->by_errno.items[code];

		if (count && errno_name(code))
			outbuf__printf(out, "\t\t\t\t%s: %" PRIu64 "\n", errno_name(code), count);
		else if (count)
			outbuf__printf(out, "\t\t\t\t%d: %" PRIu64 "\n", code, count);
	}
}

static int compare_rows(const void *a, const void *b)
{
	const struct call_totals *left = *(const struct call_totals *const *)a,
				 *right = *(const struct call_totals *const *)b;

	return left->total != right->total ? COMPARE(right->total, left->total) : COMPARE(left->number, right->number);
}

static void put_thread(const struct traced_thread *thread, u64 all_events, bool with_errors, struct outbuf *out)
{
	VEC(const struct call_totals *) rows = { 0 };

	outbuf__putc(out, ' ');
	outbuf__put_name(out, thread->comm);
	outbuf__printf(out, " (%d), %" PRIu64 " events, %.1f%%", thread->tid, thread->events,
	               percent_of(thread->events, all_events));
	if (thread->major_faults)
		outbuf__printf(out, ", %" PRIu64 " majfaults", thread->major_faults);
	if (thread->minor_faults)
		outbuf__printf(out, ", %" PRIu64 " minfaults", thread->minor_faults);
	outbuf__puts(out, "\n\n");
	hashmap_for_each(entry, &thread->totals)
		vec_push(&rows, entry->value.pointer);
	if (!rows.count)
		return;
	vec_sort(&rows, compare_rows);
	outbuf__puts(out, "   syscall            calls  errors  total       min       avg       max       stddev\n"
	                  "                                     (msec)    (msec)    (msec)    (msec)        (%)\n"
	                  "   --------------- --------  ------ -------- --------- --------- ---------     ------\n");
	vec_for_each(row, &rows)
		put_row(*row, with_errors, out);
	outbuf__puts(out, "\n\n");
	vec_free(&rows);
}

/* The busiest comes last, where a terminal leaves it in view. */
static int compare_threads(const void *a, const void *b)
{
	const struct traced_thread *left = *(const struct traced_thread *const *)a,
				   *right = *(const struct traced_thread *const *)b;

	return left->events != right->events ? COMPARE(left->events, right->events) : COMPARE(left->tid, right->tid);
}

void call_totals__put(const struct traced_threads *threads, bool with_errors, struct outbuf *out)
{
	VEC(const struct traced_thread *) all = { 0 };
	u64 all_events = 0;

	hashmap_for_each(entry, &threads->by_tid)
		vec_push(&all, entry->value.pointer);
	vec_for_each(thread, &threads->ended)
		vec_push(&all, *thread);
	vec_sort(&all, compare_threads);
	vec_for_each(thread, &all)
		all_events += (*thread)->events;
	outbuf__puts(out, "\n Summary of events:\n\n");
	vec_for_each(thread, &all) {
		if ((*thread)->events)
			put_thread(*thread, all_events, with_errors, out);
	}
	vec_free(&all);
}
