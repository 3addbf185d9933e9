#include "util/record/run-delays.h"

#include <fcntl.h>

#include "util/base/file.h"
#include "util/event/sample.h"

#define READ_TRIES 4

/* The line holds the time on a CPU, the delay, and the number of turns. */
static u64 read_delay(int fd)
{
	char text[80] = "";
	const char *delay = pread(fd, text, sizeof(text) - 1, 0) > 0 ? strchr(text, ' ') : NULL;

	return delay ? strtoull(delay, NULL, 10) : 0;
}

/* The delay is the one at `*time` if it is the same before and after. */
static u64 read_delay_and_time(int tid, clockid_t clock, u64 *time)
{
	auto_free char *path = xasprintf("/proc/%d/schedstat", tid);
	auto_close const int fd = open(path, O_RDONLY | O_CLOEXEC);
	u64 before, delay = read_delay(fd);
	int tries = READ_TRIES;

	do {
		before = delay;
		*time = clock_ns(clock);
		delay = read_delay(fd);
	} while (delay > before && --tries);
	return before;
}

static void put_note(const struct evsel *off_cpu, const struct delay_note *note, u64 time, struct outbuf *out)
{
	const size_t start = record__begin(out, RECORD_DELAY_NOTE, 0);

	outbuf__put(out, &note->header + 1, sizeof(*note) - sizeof(note->header));
	sample__put_trailer(&(struct sample){ .time = time, .id = off_cpu->ids.items[0] }, off_cpu, out);
	record__end(out, start);
}

void put_delay_notes(const struct evsel *off_cpu, int_vec *tids, u64 flags, struct outbuf *out)
{
	auto_hashmap struct hashmap seen = { 0 };
	u64 time;

	vec_for_each(tid, tids) {
		if (*tid <= 0 || hashmap__slot(&seen, (u32)*tid, 0)->number++)
			continue;

		const u64 delay = read_delay_and_time(*tid, off_cpu->attr.clockid, &time);

		put_note(off_cpu, &(struct delay_note){ .tid = (u32)*tid, .run_delay = delay, .flags = flags }, time,
		         out);
	}
	put_note(off_cpu, &(struct delay_note){ .flags = flags }, clock_ns(off_cpu->attr.clockid), out);
	tids->count = 0;
}

bool thread_is_runnable(s32 tid)
{
	auto_free char *line = read_filef(NULL, "/proc/%d/task/%d/stat", tid, tid);
	const char *name_end = line ? strrchr(line, ')') : NULL;

	return name_end && !strncmp(name_end, ") R", 3);
}
