/*
 * big-machine record|top SECONDS RECORDING OUTPUT: deals the samples of a recording to the rings of 256 CPUs, at 997 Hz
 * each, and passes them through what record or top does with them. The simulated clock waits whenever that lags.
 * Prints the samples, the CPU seconds that draining and all the rest took, and the megabytes used beside the rings.
 */
#include <stdio.h>
#include <sys/resource.h>

#include "util/cmd/top/top.h"
#include "util/record/writer.h"

#define CPUS 256
#define FREQUENCY 997
#define ROUNDS_PER_SECOND 40
#define ROUNDS_PER_UPDATE (2 * ROUNDS_PER_SECOND)
#define RING_SIZE (512 * KIB)
#define MOST_SOURCE_BYTES (64 * MIB)

/* No task has so high an id, so nothing here is taken for a running process. */
#define FIRST_ID (1U << 22)

struct simulation {
	struct header *header;
	struct outbuf samples;
	size_t next;
	struct capture capture;
	struct backlog backlog;
	u64 ticks, fill_ns, drain_ns;
};

static void check(bool is_fine, const struct error *err)
{
	if (!is_fine) {
		fprintf(stderr, "big-machine: %s\n", err->text);
		exit(1);
	}
}

/* The maps are there from the start, and no process ends. */
static void load(struct simulation *self, struct reader *reader)
{
	struct stored_record stored;
	struct error err;
	int status;

	while ((status = reader__next(reader, &stored, &err)) > 0 && self->samples.size < MOST_SOURCE_BYTES) {
		const struct record *record = stored.record;

		if (record->type == PERF_RECORD_SAMPLE) {
			outbuf__put(&self->samples, record, record->size);
		} else if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) {
			auto_free struct mmap_record *map = xmemdup(record, record->size);
			const struct evsel *evsel = evlist__owner(&self->header->evlist, record);

			if (record__cpumode(record) == PERF_RECORD_MISC_USER)
				map->tid = map->pid += FIRST_ID;
			memset((u8 *)map + record->size - evsel->trailer_time_offset, 0, sizeof(u64));
			backlog__add(&self->backlog, (const struct record *)map);
		}
	}
	check(status >= 0, &err);
	check(self->samples.size, &(struct error){ .text = "the recording has no samples." });
}

static void make_rings(struct simulation *self)
{
	for (int cpu = 0; cpu < CPUS; cpu++) {
		const struct ring ring = { .control = xcalloc(1, sizeof(*ring.control)),
			                   .data = memset(xmalloc(RING_SIZE), 1, RING_SIZE),
			                   .size = RING_SIZE };

		vec_push(&self->capture.cpus, (struct cpu_rings){ .cpu = cpu, .forward = ring });
	}
}

/* Each CPU runs a thread of its own. */
static void put_sample(struct simulation *self, struct cpu_rings *rings, u64 tick)
{
	struct ring *ring = &rings->forward;
	const struct record *record = (const struct record *)(self->samples.data + self->next);
	const struct evsel *evsel = evlist__owner(&self->header->evlist, record);
	const u32 pid = load_u32((const u8 *)record + evsel->tid_offset) + FIRST_ID;
	const u32 ids[] = { pid, 2 * FIRST_ID + (pid - FIRST_ID) * CPUS + (u32)rings->cpu };
	const u64 time = NSEC_PER_SEC + (tick * CPUS + (u64)rings->cpu) * NSEC_PER_SEC / (FREQUENCY * CPUS);
	const size_t at = ring->control->data_head % RING_SIZE, first = MIN((size_t)record->size, RING_SIZE - at);
	u8 *data = (u8 *)ring->data;

	check(ring->control->data_head + record->size - ring->control->data_tail <= RING_SIZE,
	      &(struct error){ .text = "the samples are too large for the rings." });
	memcpy(data + at, record, first);
	memcpy(data, (const u8 *)record + first, record->size - first);
	memcpy(data + (at + evsel->tid_offset) % RING_SIZE, ids, sizeof(ids));
	memcpy(data + (at + evsel->time_offset) % RING_SIZE, &time, sizeof(time));
	ring->control->data_head += record->size;
	self->next = (self->next + record->size) % self->samples.size;
}

static __attribute__((noinline)) void simulate_round(struct simulation *self, int round, enum block_end end)
{
	const u64 last_tick = (u64)(round + 1) * FREQUENCY / ROUNDS_PER_SECOND;
	const u64 began = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	vec_for_each(rings, &self->capture.cpus) {
		for (u64 tick = self->ticks; tick < last_tick; tick++)
			put_sample(self, rings, tick);
	}
	self->ticks = last_tick;

	const u64 filled = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	capture__drain(&self->capture, false, backlog__add, &self->backlog);
	backlog__hand_over(&self->backlog, end);
	self->fill_ns += filled - began;
	self->drain_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - filled;
}

static __attribute__((noinline)) void run_record(struct simulation *self, int rounds, const char *path)
{
	const struct record_writer_options options = { .path = path, .unwind = true, .no_cache = true };
	struct error err;
	struct record_writer *writer = record_writer__new(&options, self->header, &self->backlog, &err);

	check(writer && !record_writer__start(writer, &err), &err);
	for (int round = 0; round < rounds; round++) {
		while (backlog__bytes(&self->backlog))
			usleep(1000);
		simulate_round(self, round, round + 1 < rounds ? BLOCK_ENDS_ROUND : BLOCK_ENDS_RECORDING);
	}
	check(!record_writer__finish(writer, &err), &err);
}

static void update(struct report *report, struct session *session)
{
	profile__update(report->profile, session, 7);

	auto_free u32 *series = xcalloc(report->profile->series.count, sizeof(u32));
	struct table table;

	report__build_table(report, 0, series, &table);
	table__free(&table);
}

static __attribute__((noinline)) void run_top(struct simulation *self, int rounds)
{
	const struct report_request request = {
		.graph = GRAPH_DEFAULTS, .usual_sort = "dso,symbol", .no_inlines = true, .interactive = true
	};
	struct dsos dsos = { 0 };
	struct session *session =
		session__new(self->header, &(struct session_options){ .jobs = top__threads(CPUS) }, &dsos);
	struct report report;
	struct error err;

	check(!report__attach(&report, &request, session, &err), &err);
	session__start(session, &(struct consumer){ .context = report.profile, .sample = profile__add_sample });
	for (int round = 0; round < rounds; round++) {
		simulate_round(self, round, BLOCK_ENDS_ROUND);
		while (backlog__has_block(&self->backlog)) {
			struct block *block = backlog__take(&self->backlog);

			block__feed(block, session);
			block__delete(block);
		}
		session__end_round(session);
		check(!session__sync(session, round + 1 == rounds, &err), &err);
		if ((round + 1) % ROUNDS_PER_UPDATE == 0)
			update(&report, session);
	}
	check(session->stats.records[PERF_RECORD_SAMPLE] == self->ticks * CPUS && !session->stats.malformed_records,
	      &(struct error){ .text = "samples went missing." });
}

static long peak_kilobytes(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss;
}

int main(int argc, char **argv)
{
	struct error err = { .text = "the arguments are record|top SECONDS RECORDING OUTPUT." };

	heap__prepare();

	struct reader *reader = argc == 5 ? reader__open(argv[3], true, &err) : NULL;

	check(reader, &err);

	struct simulation self = { .header = reader__header(reader) };
	const int rounds = MAX(atoi(argv[2]), 1) * ROUNDS_PER_SECOND;

	backlog__init(&self.backlog, &self.header->evlist);
	self.backlog.capture = &self.capture;
	load(&self, reader);
	backlog__hand_over(&self.backlog, BLOCK_CONTINUES);
	make_rings(&self);

	const long kilobytes = peak_kilobytes();
	const u64 began = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	if (!strcmp(argv[1], "top"))
		run_top(&self, rounds);
	else
		run_record(&self, rounds, argv[4]);

	const u64 rest_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - began - self.fill_ns - self.drain_ns;

	printf("%" PRIu64 " %.6f %.6f %ld\n", self.ticks * CPUS, (double)self.drain_ns / NSEC_PER_SEC,
	       (double)rest_ns / NSEC_PER_SEC, (peak_kilobytes() - kilobytes) / 1024);
	return 0;
}
