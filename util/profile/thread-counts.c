#include "util/profile/thread-counts.h"

#include "util/base/cursor.h"
#include "util/base/text.h"
#include "util/profile/profile.h"

#define COUNT_WIDTH 14
#define NAME_WIDTH 24

struct thread_count {
	u32 pid, tid, series;
	u64 value;
};

struct thread_counts {
	pthread_mutex_t lock;
	VEC(struct thread_count) all;
};

struct thread_counts *thread_counts__new(void)
{
	struct thread_counts *counts = xcalloc(1, sizeof(*counts));

	pthread_mutex_init(&counts->lock, NULL);
	return counts;
}

void thread_counts__delete(struct thread_counts *counts)
{
	if (!counts)
		return;
	pthread_mutex_destroy(&counts->lock);
	vec_free(&counts->all);
	free(counts);
}

/* In words, after the record's header and its pid and tid. */
static size_t place_of_value(const struct evsel *evsel)
{
	const u64 format = evsel->attr.read_format;

	if (!(format & PERF_FORMAT_GROUP))
		return 0;
	return 1 +
	       (size_t)__builtin_popcountll(format &
	                                    (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)) +
	       (size_t)(evsel->index - evsel->leader->index) *
	               (1 + (size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST)));
}

void thread_counts__add(struct thread_counts *counts, const struct event *event, u32 series)
{
	if (event->record->type != PERF_RECORD_READ)
		return;

	const u8 *bytes = (const u8 *)event->record, *ids = bytes + sizeof(u64);
	const size_t value_at = (2 + place_of_value(event->evsel)) * sizeof(u64);

	if (value_at + sizeof(u64) > event->record->size)
		return;
	pthread_mutex_lock(&counts->lock);
	vec_push(&counts->all, (struct thread_count){ load_u32(ids), load_u32(ids + sizeof(u32)), series,
	                                              load_u64(bytes + value_at) });
	pthread_mutex_unlock(&counts->lock);
}

static int compare_threads(const void *a, const void *b)
{
	const struct thread_count *left = a, *right = b;

	return left->pid != right->pid ? COMPARE(left->pid, right->pid) : COMPARE(left->tid, right->tid);
}

static void put_raw(const struct thread_count *thread, const struct series *series, u64 sum, struct outbuf *out)
{
	outbuf__printf(out, "%9u%9u  ", thread->pid, thread->tid);
	outbuf__put_name_padded(out, series->name, NAME_WIDTH);
	outbuf__printf(out, "  %16" PRIx64 "  %*" PRIu64 "\n", series->config, COUNT_WIDTH, sum);
}

bool thread_counts__format(struct thread_counts *counts, const struct profile *profile, bool is_raw, struct outbuf *out)
{
	const size_t columns = profile->series.count;
	auto_free int *widths = xcalloc(columns, sizeof(int));
	auto_free u64 *sums = xcalloc(columns, sizeof(u64));

	if (!counts->all.count)
		return false;
	vec_sort(&counts->all, compare_threads);
	vec_for_each(count, &counts->all)
		widths[count->series] = MAX((int)strlen(profile->series.items[count->series].name), COUNT_WIDTH);
	outbuf__puts(out, "#     PID      TID");
	if (is_raw)
		outbuf__printf(out, "  %*s  %16s  %*s", NAME_WIDTH, "Name", "Raw", COUNT_WIDTH, "Count");
	for (size_t i = 0; i < columns; i++) {
		if (widths[i] && !is_raw) {
			outbuf__fill(out, ' ', 2 + widths[i] - (s64)strlen(profile->series.items[i].name));
			outbuf__put_name(out, profile->series.items[i].name);
		}
	}
	outbuf__putc(out, '\n');

	/* A thread has a count for each CPU. */
	vec_for_each(count, &counts->all) {
		sums[count->series] += count->value;
		if (count != vec_last(&counts->all) && !compare_threads(count, count + 1))
			continue;
		if (!is_raw)
			outbuf__printf(out, "%9u%9u", count->pid, count->tid);
		for (size_t i = 0; i < columns; i++) {
			if (widths[i] && is_raw)
				put_raw(count, &profile->series.items[i], sums[i], out);
			else if (widths[i])
				outbuf__put_unsigned(out, sums[i], 2 + widths[i], ' ');
			sums[i] = 0;
		}
		outbuf__fill(out, '\n', !is_raw);
	}
	return true;
}
