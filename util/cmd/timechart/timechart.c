/* Chooses the lanes and their order, and writes the file. */
#include "util/cmd/timechart/timechart.h"

#include "util/base/file.h"
#include "util/base/sort.h"
#include "util/base/text.h"
#include "util/cmd/timechart/chart.h"
#include "util/sys/id-set.h"

/* A task that ran this long is shown however many others there are. */
#define NOTABLE_TIME (10 * NSEC_PER_MSEC)

static bool is_named(const struct sched_task *task, const string_vec *names)
{
	vec_for_each(name, names) {
		int id;

		if (!strcmp(*name, task->comm) || (parse_int(*name, &id) && (id == task->tid || id == task->pid)))
			return true;
	}
	return false;
}

/* The busiest, in the order of their first appearance. */
static int choose_tasks(const struct chart *chart, u32_vec *chosen, struct error *err)
{
	const struct timechart_options *options = chart->options;
	auto_vec keyed_vec ranking = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < chart->tasks.count && options->min_tasks; i++) {
		const struct task_lane *lane = &chart->tasks.items[i];

		if ((lane->states.count || lane->calls.count) &&
		    (!options->tasks.count || is_named(chart->scheduler.tasks.items[i], &options->tasks)))
			vec_push(&ranking, (struct keyed){ ~(lane->run_time + lane->call_time), i });
	}
	sort_keyed(ranking.items, ranking.count);
	vec_for_each(item, &ranking) {
		const struct task_lane *lane = &chart->tasks.items[item->value];

		if (!options->tasks.count && count >= (size_t)options->min_tasks && ~item->key < NOTABLE_TIME)
			break;
		item->key = (lane->states.count ? lane->states : lane->calls).items[0].start;
		count++;
	}
	sort_keyed(ranking.items, count);
	for (size_t i = 0; i < count; i++)
		vec_push(chosen, (u32)ranking.items[i].value);
	if (options->tasks.count && !count)
		return error__set(
			err, "no task that -p names does anything in the recording. Leave -p out to see which do.");
	return 0;
}

/* Reads the lists of CPUs that share a socket or a core, and gives each CPU the number of its list. */
static int read_siblings(struct cursor *topology, struct keyed *cpus, size_t count, int shift, struct error *err)
{
	const u32 lists = cursor__u32(topology);
	int result = 0;

	for (u64 list = 0; list < lists && !result; list++) {
		auto_vec int_vec siblings = { 0 };

		result = id_set__parse(&siblings, feature__take_string(topology), "CPUs", err);
		vec_for_each(cpu, &siblings) {
			if ((size_t)*cpu < count)
				cpus[*cpu].key |= list << shift;
		}
	}
	return result || !lists ? error__set(err, "the recording does not describe its CPUs' topology. Leave -t out.")
	                        : 0;
}

/* None for a recording of I/O alone. */
static int choose_cpus(const struct chart *chart, const struct header *header, int_vec *chosen, struct error *err)
{
	struct cursor topology = header__feature(header, FEATURE_CPU_TOPOLOGY);
	const size_t count = chart->cpus.count;
	auto_free struct keyed *cpus = xcalloc(count + 1, sizeof(*cpus));
	bool any_used = false;

	for (size_t i = 0; i < count; i++) {
		const struct cpu_lane *lane = &chart->cpus.items[i];

		cpus[i].value = i;
		any_used |= lane->runs.count || lane->idle_states.count || lane->frequencies.count;
	}
	if (chart->options->by_topology &&
	    (read_siblings(&topology, cpus, count, 32, err) || read_siblings(&topology, cpus, count, 0, err)))
		return -1;
	sort_keyed(cpus, count);
	for (size_t i = 0; i < count && any_used; i++)
		vec_push(chosen, (int)cpus[i].value);
	return 0;
}

static int save(struct outbuf *picture, const char *path, struct error *err)
{
	if (!strcmp(path, "-"))
		return outbuf__flush(picture, STDOUT_FILENO, err);
	return overwrite_file(path, picture->data, picture->size) ? error__errno(err, "cannot write %s", path) : 0;
}

int timechart__write(struct session *session, const struct timechart_options *options, struct error *err)
{
	auto_struct(chart) chart = { .options = options };
	auto_outbuf struct outbuf picture = { 0 };
	auto_vec int_vec cpus = { 0 };
	auto_vec u32_vec tasks = { 0 };

	if (chart__read(&chart, session, err) || choose_cpus(&chart, session->header, &cpus, err) ||
	    choose_tasks(&chart, &tasks, err))
		return -1;
	chart__draw(&chart, &cpus, &tasks, &picture);
	if (save(&picture, options->output, err))
		return -1;
	pr_info("Written %.1f seconds of trace to %s.",
	        (double)(chart.scheduler.last_time - chart.scheduler.first_time) / NSEC_PER_SEC, options->output);
	return 0;
}
