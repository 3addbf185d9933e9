#include "util/record/waits.h"

struct thread_wait {
	u64 since;
	struct outbuf sample; /* empty while the thread runs */
};

static void forget(struct waits *waits, s32 tid)
{
	struct thread_wait *wait = hashmap__get(&waits->by_thread, (u32)tid, 0).pointer;

	if (!wait)
		return;
	hashmap__remove(&waits->by_thread, (u32)tid, 0);
	outbuf__free(&wait->sample);
	free(wait);
}

void waits__free(struct waits *waits)
{
	hashmap_for_each(entry, &waits->by_thread) {
		outbuf__free(&((struct thread_wait *)entry->value.pointer)->sample);
		free(entry->value.pointer);
	}
	hashmap__free(&waits->by_thread);
}

struct outbuf *waits__begin(struct waits *waits, struct machine *machine, const struct sample *sample)
{
	/* The idle task waits for nothing, and a thread's last switch is for good. */
	if (sample->tid <= 0 || machine__thread(machine, sample->pid, sample->tid)->exited)
		return NULL;

	union hashmap_value *slot = hashmap__slot(&waits->by_thread, (u32)sample->tid, 0);

	if (!slot->pointer)
		slot->pointer = xcalloc(1, sizeof(struct thread_wait));

	struct thread_wait *wait = slot->pointer;

	wait->since = sample->time;
	wait->sample.size = 0;
	return &wait->sample;
}

static bool put_sample(const struct waits *waits, struct thread_wait *wait, u64 time, struct outbuf *out)
{
	const u64 period = time - wait->since;

	if (!wait->sample.size || time <= wait->since)
		return false;
	memcpy(wait->sample.data + waits->evsel->time_offset, &time, sizeof(time));
	memcpy(wait->sample.data + waits->evsel->sample_min_size - sizeof(period), &period, sizeof(period));
	outbuf__put(out, wait->sample.data, wait->sample.size);
	wait->since = time;
	return true;
}

bool waits__follow(struct waits *waits, const struct record *record, const struct sample *trailer, struct outbuf *out)
{
	if (record->type == PERF_RECORD_EXIT)
		forget(waits, (s32)((const struct task_record *)record)->tid);
	if (!record__is_switch(record))
		return false;

	struct thread_wait *wait = hashmap__get(&waits->by_thread, (u32)trailer->tid, 0).pointer;
	const bool runs = !(record->misc & PERF_RECORD_MISC_SWITCH_OUT);
	const bool ended = wait && runs && put_sample(waits, wait, trailer->time, out);

	if (wait && (runs || (record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)))
		wait->sample.size = 0;
	return ended;
}

u64 waits__cut(struct waits *waits, u64 time, struct outbuf *out)
{
	u64 count = 0;

	hashmap_for_each(entry, &waits->by_thread)
		count += put_sample(waits, entry->value.pointer, time, out);
	return count;
}
