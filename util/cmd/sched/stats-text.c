#include "util/base/statistics.h"
#include "util/base/text.h"
#include "util/cli/table.h"
#include "util/cmd/sched/stats.h"

#define RULE_LENGTH 100
#define NAME_WIDTH 65

struct counter_info {
	const char *name, *meaning;
	enum {
		SHOWS_COUNT,
		SHOWS_SHARE, /* of the counter before it */
		SHOWS_INTERVAL,
		ONLY_BEFORE_17,
		ONLY_FROM_17,
	} shows;
};

static const struct counter_info cpu_counters[CPU_COUNTERS] = {
	{ "yld_count", "calls of sched_yield()", SHOWS_COUNT },
	{ "array_exp", "unused", SHOWS_COUNT },
	{ "sched_count", "times that the scheduler chose a task", SHOWS_COUNT },
	{ "sched_goidle", "of those, times that it found none", SHOWS_SHARE },
	{ "ttwu_count", "tasks that this CPU woke", SHOWS_COUNT },
	{ "ttwu_local", "of those, tasks that ran here", SHOWS_SHARE },
	{ "rq_cpu_time", "nanoseconds that tasks ran", SHOWS_COUNT },
	{ "run_delay", "nanoseconds that tasks waited for this CPU", SHOWS_SHARE },
	{ "pcount", "turns that tasks had", SHOWS_COUNT },
};

/* These repeat for a busy CPU, an idle one, and one that is about to idle. */
static const struct counter_info balancing_counters[] = {
	{ "count", "attempts to balance the load", SHOWS_INTERVAL },
	{ "balanced", "attempts that found it even", SHOWS_INTERVAL },
	{ "failed", "attempts that could move no task", SHOWS_INTERVAL },
	{ "imbalance", "the imbalances found, summed", ONLY_BEFORE_17 },
	{ "imbalance_load", "the imbalances of load, summed", ONLY_FROM_17 },
	{ "imbalance_util", "the imbalances of utilization, summed", ONLY_FROM_17 },
	{ "imbalance_task", "the imbalances of task counts, summed", ONLY_FROM_17 },
	{ "imbalance_misfit", "the imbalances from tasks too big for their CPU, summed", ONLY_FROM_17 },
	{ "gained", "tasks pulled here", SHOWS_COUNT },
	{ "hot_gained", "tasks pulled although their cache was warm", SHOWS_COUNT },
	{ "nobusyq", "attempts that found no busier CPU", SHOWS_INTERVAL },
	{ "nobusyg", "attempts that found no busier group of CPUs", SHOWS_INTERVAL },
};

/* Three under each title. */
static const char *const other_titles[] = { "Category active_load_balance()", "Category sched_balance_exec()",
	                                    "Category sched_balance_fork()", "Wakeup Info" };
static const struct counter_info other_counters[] = {
	{ "alb_count", "attempts to push a running task away", SHOWS_COUNT },
	{ "alb_failed", "attempts that moved none", SHOWS_COUNT },
	{ "alb_pushed", "tasks pushed away", SHOWS_COUNT },
	{ "sbe_count", "unused", SHOWS_COUNT },
	{ "sbe_balanced", "unused", SHOWS_COUNT },
	{ "sbe_pushed", "unused", SHOWS_COUNT },
	{ "sbf_count", "unused", SHOWS_COUNT },
	{ "sbf_balanced", "unused", SHOWS_COUNT },
	{ "sbf_pushed", "unused", SHOWS_COUNT },
	{ "ttwu_wake_remote", "tasks woken on another CPU of this domain", SHOWS_COUNT },
	{ "ttwu_move_affine", "woken tasks moved to their waker's CPU", SHOWS_COUNT },
	{ "ttwu_move_balance", "woken tasks moved to even the load", SHOWS_COUNT },
};

/* One table, of one run or of two side by side. */
struct stats_table {
	size_t runs;
	const u64 *counters[2];
	u64 jiffies[2];
	u32 version;
	bool explains;
	struct outbuf *out;
};

static double ratio(double part, double whole)
{
	return whole != 0 ? part / whole : 0;
}

static void put_values(const struct stats_table *table, const char *prefix, const struct counter_info *info,
                       const double values[2], int decimals)
{
	auto_free char *name = xasprintf("%s%s", prefix, info->name);

	outbuf__printf(table->out, "%-*s: %11.*f", NAME_WIDTH, table->explains ? info->meaning : name, decimals,
	               values[0]);
	if (table->runs > 1)
		outbuf__printf(table->out, ",%11.*f  | %8.2f%% |", decimals, values[1],
		               100 * ratio(values[1] - values[0], values[0]));
}

static void put_counter(const struct stats_table *table, const char *prefix, const struct counter_info *info,
                        size_t index)
{
	const bool is_share = info->shows == SHOWS_SHARE;

	put_values(table, prefix, info,
	           (double[]){ (double)table->counters[0][index], (double)table->counters[1][index] }, 0);
	for (size_t run = 0; run < table->runs && (is_share || info->shows == SHOWS_INTERVAL); run++) {
		const u64 *counters = table->counters[run];

		outbuf__puts(table->out, run ? "," : is_share ? "  (" : "  $");
		if (is_share)
			outbuf__printf(table->out, run ? " %9.2f%%" : "%9.2f%%",
			               percent_of(counters[index], counters[index - 1]));
		else
			outbuf__printf(table->out, " %11.2f",
			               ratio((double)table->jiffies[run], (double)counters[index]));
		outbuf__puts(table->out, run + 1 < table->runs ? "" : is_share ? " )" : " $");
	}
	outbuf__putc(table->out, '\n');
}

static void put_title(const char *title, struct outbuf *out)
{
	const s64 dashes = RULE_LENGTH - (s64)strlen(title) - 4;

	outbuf__fill(out, '-', dashes / 2);
	outbuf__printf(out, " <%s> ", title);
	outbuf__fill(out, '-', dashes - dashes / 2);
	outbuf__putc(out, '\n');
}

/* Returns the index of the next counter. */
static size_t put_balancing(const struct stats_table *table, const char *state, size_t first)
{
	static const struct counter_info successes = { "success_count", "*attempts that moved a task", SHOWS_COUNT },
					 pulled = { "avg_pulled", "*tasks pulled by each of those", SHOWS_COUNT };
	auto_free char *title = xasprintf("Category %s", state);
	auto_free char *prefix = xasprintf("*%s_lb_", state);
	double moved[2], gains[2];
	size_t index = first;

	put_title(title, table->out);
	for (size_t i = 0; i < ARRAY_SIZE(balancing_counters); i++) {
		if (balancing_counters[i].shows != (table->version < 17 ? ONLY_FROM_17 : ONLY_BEFORE_17))
			put_counter(table, prefix + 1, &balancing_counters[i], index++);
	}
	for (size_t run = 0; run < 2; run++) {
		const u64 *counters = table->counters[run];

		moved[run] =
			(double)(counters[first] - MIN(counters[first], counters[first + 1] + counters[first + 2]));
		gains[run] = ratio((double)counters[index - 4], moved[run]);
	}
	put_values(table, prefix, &successes, moved, 0);
	outbuf__putc(table->out, '\n');
	put_values(table, prefix, &pulled, gains, 2);
	outbuf__putc(table->out, '\n');
	return index;
}

static void put_line(const struct stats_table *table, const struct schedstat_line *line)
{
	const bool is_cpu = line->domain == NO_DOMAIN;
	struct outbuf *out = table->out;

	if (is_cpu)
		text_table__put_rule(out, 0, RULE_LENGTH);
	if (line->cpu < 0)
		outbuf__puts(out, "CPU: <ALL CPUS SUMMARY>");
	else
		outbuf__printf(out, "CPU: %d", line->cpu);
	if (!is_cpu && *line->name)
		outbuf__put_name_between(out, " | DOMAIN: ", line->name, "");
	else if (!is_cpu)
		outbuf__printf(out, " | DOMAIN: %d", line->domain);
	if (!is_cpu && line->cpu >= 0)
		outbuf__put_name_between(out, " | DOMAIN_CPUS: ", line->cpus, "");
	outbuf__putc(out, '\n');
	text_table__put_rule(out, 0, RULE_LENGTH);
	outbuf__printf(out, "%-*s%s\n", NAME_WIDTH, "DESC",
	               table->runs == 1 ? is_cpu ? "        COUNT   PCT_CHANGE" : "        COUNT    AVG_JIFFIES"
	               : is_cpu         ? "       COUNT1      COUNT2   PCT_CHANGE    PCT_CHANGE1 PCT_CHANGE2"
	                                : "       COUNT1      COUNT2   PCT_CHANGE     AVG_JIFFIES1 AVG_JIFFIES2");
	if (is_cpu) {
		text_table__put_rule(out, 0, RULE_LENGTH);
		for (size_t i = 0; i < CPU_COUNTERS; i++)
			put_counter(table, "", &cpu_counters[i], i);
	} else {
		size_t index = put_balancing(table, table->version < 16 ? "idle" : "busy", 0);

		index = put_balancing(table, table->version < 16 ? "busy" : "idle", index);
		index = put_balancing(table, "newidle", index);
		for (size_t i = 0; i < ARRAY_SIZE(other_counters); i++) {
			if (i % 3 == 0)
				put_title(other_titles[i / 3], out);
			put_counter(table, "", &other_counters[i], index + i);
		}
	}
	text_table__put_rule(out, 0, RULE_LENGTH);
}

/* The mean of each level of domains over the CPUs that have it, as the lines of CPU -1. */
static void average(const struct schedstat *stat, struct schedstat *means)
{
	auto_vec u64_vec counts = { 0 };

	vec_for_each(line, &stat->lines) {
		struct schedstat_line *mean = vec_item_for(&means->lines, line->domain + 1);

		mean->name = mean->name ?: line->name;
		++*vec_item_for(&counts, line->domain + 1);
		for (size_t i = 0; i < MOST_DOMAIN_COUNTERS; i++)
			mean->counters[i] += line->counters[i];
	}
	for (size_t level = 0; level < counts.count; level++) {
		struct schedstat_line *mean = &means->lines.items[level];

		mean->cpu = -1;
		mean->domain = (int)level - 1;
		for (size_t i = 0; i < MOST_DOMAIN_COUNTERS && counts.items[level]; i++)
			mean->counters[i] /= counts.items[level];
	}
	vec_keep_if(mean, &means->lines, mean->name);
}

static void put_lines(struct stats_table *table, const struct schedstat *stat, const struct schedstat *later)
{
	vec_for_each(line, &stat->lines) {
		const struct schedstat_line *other = schedstat__find(later, line->cpu, line->domain);

		table->counters[0] = line->counters;
		table->counters[1] = other ? other->counters : NULL;
		if (other)
			put_line(table, line);
	}
}

void schedstat__format(const struct schedstat *stat, const struct schedstat *later, bool each_cpu, bool explains,
                       struct outbuf *out)
{
	const struct schedstat *second = later ?: stat;
	struct stats_table table = { .runs = later ? 2 : 1,
		                     .jiffies = { stat->jiffies, second->jiffies },
		                     .version = stat->version,
		                     .explains = explains,
		                     .out = out };
	auto_struct(schedstat) means = { 0 };
	auto_struct(schedstat) later_means = { 0 };

	outbuf__puts(out,
	             "In ( ) is a share of the count above, and in $ $ the mean jiffies from one time to the next.\n"
	             "Rows with * are derived. -v says what each row counts.\n\n");
	outbuf__printf(out, "%-*s: %11" PRIu64, NAME_WIDTH, "Time elapsed (in jiffies)", stat->jiffies);
	if (later)
		outbuf__printf(out, ",%11" PRIu64, later->jiffies);
	outbuf__putc(out, '\n');
	average(stat, &means);
	average(second, &later_means);
	put_lines(&table, &means, &later_means);
	if (each_cpu)
		put_lines(&table, stat, second);
}
