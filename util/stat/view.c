#include "util/stat/view.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>

#include "util/cli/terminal.h"

#define INTERVALS_PER_HEADING 25
#define TIME_WIDTH 17
#define PERCENT_PER_MARK 5

#define OPTION_STRUCT struct view_options
const struct option view_option_table[] = {
	OPT_STRING('x', "field-separator", separator, "separator", "print CSV"),
	OPT_BOOL('j', "json-output", json, "print a JSON object for each row"),
	OPT_BOOL(0, "append", append, "add to the file of -o"),
	OPT_INT(0, "log-fd", log_fd, 0, "fd", "print to this descriptor instead of stderr"),
	OPT_TRISTATE('B', "big-num", big_numbers, "group digits as the locale does (default)"),
	OPT_TRISTATE(0, "scale", scale, "scale multiplexed counts up to the whole time (default)"),
	OPT_BOOL('A', "no-aggr", per[PER_CPU], "a row for each CPU"),
	OPT_BOOL(0, "per-core", per[PER_CORE], "a row for each core"),
	OPT_BOOL(0, "per-die", per[PER_DIE], "a row for each die"),
	OPT_BOOL(0, "per-socket", per[PER_SOCKET], "a row for each socket"),
	OPT_BOOL(0, "per-node", per[PER_NODE], "a row for each NUMA node"),
	OPT_BOOL(0, "per-thread", per[PER_THREAD], "a row for each thread"),
	OPT_BOOL(0, "summary", summary, "print the totals after the intervals"),
	OPT_BOOL(0, "no-csv-summary", no_csv_summary, "do not start those CSV rows with 'summary'"),
	OPT_BOOL(0, "interval-clear", clears_screen, "clear the screen for each interval"),
	OPT_VERBOSE,
	OPT_QUIET,
	OPT_END,
};

const char *view_options__find_conflict(const struct view_options *options)
{
	const bool for_programs = options->separator || options->json;
	int aggregations = 0;

	for (int i = 0; i < AGGREGATION_COUNT; i++)
		aggregations += options->per[i];
	if (aggregations > 1)
		return "-A and the --per-* options exclude each other. Choose one.";
	if (options->separator && options->json)
		return "-x and -j exclude each other.";
	if (options->separator && !*options->separator)
		return "-x needs a separator, as in -x,";
	if (for_programs && (options->big_numbers == TRISTATE_ON || options->lists_runs || options->clears_screen))
		return "-B, --table and --interval-clear are for the table, so they do not go with -x or -j.";
	if (options->path && options->log_fd >= 0)
		return "-o and --log-fd exclude each other.";
	if (options->append && !options->path && options->log_fd < 0)
		return "--append needs a file for the text: -o or --log-fd.";
	return NULL;
}

enum aggregation view_options__aggregation(const struct view_options *options, enum aggregation fallback)
{
	for (enum aggregation each = 0; each < AGGREGATION_COUNT; each++) {
		if (options->per[each])
			return each;
	}
	return fallback;
}

static bool writes_own_file(const struct view_options *options)
{
	return options->path && strcmp(options->path, "-") != 0;
}

static int open_output(struct view *view, struct error *err)
{
	const struct view_options *options = view->options;
	struct stat status;

	if (options->log_fd >= 0) {
		const int flags = fcntl(view->fd = options->log_fd, F_GETFL);

		if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
			return error__set(err, "--log-fd: descriptor %d is not open for writing.", view->fd);
		if (options->append)
			fcntl(view->fd, F_SETFL, flags | O_APPEND);
	} else if (writes_own_file(options)) {
		view->fd = open(options->path, O_WRONLY | O_CREAT | O_CLOEXEC | (options->append ? O_APPEND : 0), 0666);
		if (view->fd < 0) {
			error__format_errno(err, "cannot write %s", options->path);
			error__append(err, ". Choose another place with -o.");
			return -1;
		}
		view->has_old_text =
			!options->append && !fstat(view->fd, &status) && S_ISREG(status.st_mode) && status.st_size;
	}
	return 0;
}

/* The user's way to write numbers, and nothing else of their locale. */
static locale_t load_number_locale(void)
{
	const locale_t base = duplocale(LC_GLOBAL_LOCALE);

	return base ? newlocale(LC_NUMERIC_MASK, "", base) ?: base : base;
}

int view__open(struct view *view, const struct view_options *options, struct error *err)
{
	const char *separator = options->separator;

	*view = (struct view){
		.options = options,
		.fd = STDERR_FILENO,
		.silent = log_level.verbose < 0,
		.style = { .separator = separator && !strcmp(separator, "\\t") ? "\t" : separator,
		           .json = options->json,
		           .group_digits = tristate__or(options->big_numbers, true) },
	};
	if (row_style__is_text(&view->style))
		view->numbers = load_number_locale();
	return open_output(view, err);
}

void view__close(struct view *view)
{
	if (view->options && writes_own_file(view->options))
		close_pointee(&view->fd);
	if (view->numbers)
		freelocale(view->numbers);
	outbuf__free(&view->out);
	tally__clear(&view->total);
	vec_free(&view->places);
	vec_free(&view->run_times_ns);
}

static void start_text(const struct view *view)
{
	if (view->numbers)
		uselocale(view->numbers);
}

static int finish_text(struct view *view, struct error *err)
{
	uselocale(LC_GLOBAL_LOCALE);
	view->out.size = view->silent ? 0 : view->out.size;
	return outbuf__flush(&view->out, view->fd, err);
}

int view__begin(struct view *view, enum aggregation aggregation, struct error *err)
{
	const struct view_options *options = view->options;
	const time_t now = time(NULL);
	char date[32];

	view->total.rules = (struct tally_rules){
		.aggregation = aggregation,
		.places = &view->places,
		.scale = tristate__or(options->scale, true),
		.merge_uncore = !options->no_merge,
		.merge_hybrid = options->hybrid_merge,
	};
	if (view->has_old_text && ftruncate(view->fd, 0))
		return error__errno(err, "cannot write %s", options->path);
	if (writes_own_file(options) && !options->json)
		outbuf__printf(&view->out, "# started on %s\n", ctime_r(&now, date));
	return finish_text(view, err);
}

int view__show_interval(struct view *view, struct counts *counts, u64 time_ns, u64 length_ns, struct error *err)
{
	struct tally interval = { .rules = view->total.rules };
	struct row_style style = view->style;

	style.is_interval = true;
	style.time_ns = time_ns;
	style.shows_spread = false;
	tally__add(&interval, counts, true, length_ns);
	counts__advance(counts);

	start_text(view);
	outbuf__puts(&view->out, view->options->clears_screen ? CLEAR_SCREEN : "");
	if (row_style__is_text(&style) &&
	    (view->options->clears_screen || view->intervals % INTERVALS_PER_HEADING == 0))
		rows__format_heading(&interval, &view->out);
	view->intervals++;
	rows__format(&interval, &style, &view->out);
	tally__clear(&interval);
	return finish_text(view, err);
}

void view__add_run(struct view *view, const struct counts *counts, u64 elapsed_ns)
{
	tally__add(&view->total, counts, false, elapsed_ns);
	vec_push(&view->run_times_ns, elapsed_ns);
}

static double seconds(double ns)
{
	return ns / NSEC_PER_SEC;
}

static void put_run_list(struct view *view, int decimals)
{
	const double mean = seconds(view->total.elapsed_ns.mean);
	const int indent = TIME_WIDTH - decimals - 1;

	outbuf__printf(&view->out, "%*s# Table of individual measurements:\n", indent, "");
	vec_for_each(time_ns, &view->run_times_ns) {
		const double distance = seconds((double)*time_ns) - mean;

		outbuf__printf(&view->out, " %*.*f (%+.*f) ", TIME_WIDTH, decimals, mean + distance, decimals,
		               distance);
		outbuf__fill(&view->out, '#',
		             1 + (mean > 0 ? (s64)(100 * fabs(distance) / mean / PERCENT_PER_MARK) : 0));
		outbuf__putc(&view->out, '\n');
	}
	outbuf__printf(&view->out, "\n%*s# Final result:\n", indent, "");
}

/* With as many decimals as show three digits of the error. */
static void put_mean_time(struct view *view)
{
	const struct spread *elapsed = &view->total.elapsed_ns;
	const double error = seconds(spread__error(elapsed));
	const int decimals = 2 + (int)fmin(fmax(ceil(-log10(error)), 0), 7);

	if (view->options->lists_runs)
		put_run_list(view, decimals);
	outbuf__printf(&view->out, " %*.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n\n", TIME_WIDTH, decimals,
	               seconds(elapsed->mean), decimals, error, spread__percent(elapsed));
}

static void put_times(struct view *view, const struct cpu_times *times)
{
	outbuf__printf(&view->out, " %*.9f seconds time elapsed\n\n", TIME_WIDTH, seconds(view->total.elapsed_ns.mean));
	if (times)
		outbuf__printf(&view->out, " %*.9f seconds user\n %*.9f seconds sys\n\n\n", TIME_WIDTH,
		               seconds((double)times->user_ns), TIME_WIDTH, seconds((double)times->system_ns));
}

static void put_report(struct view *view, const char *subject, const struct cpu_times *times)
{
	struct outbuf *out = &view->out;

	outbuf__puts(out, "\n Performance counter stats for ");
	outbuf__put_name(out, subject);
	if (view->style.shows_spread)
		outbuf__printf(out, " (%zu runs)", view->run_times_ns.count);
	outbuf__puts(out, ":\n\n");
	rows__format(&view->total, &view->style, out);
	outbuf__puts(out, view->total.lines.count ? "\n" : "");
	if (view->style.shows_spread)
		put_mean_time(view);
	else
		put_times(view, times);
}

int view__show_total(struct view *view, const char *subject, const struct cpu_times *times, struct error *err)
{
	const bool wanted = !view->intervals || view->options->summary;

	view->style.is_summary = view->intervals && !view->options->no_csv_summary;
	start_text(view);
	if (wanted && row_style__is_text(&view->style))
		put_report(view, subject, times);
	else if (wanted)
		rows__format(&view->total, &view->style, &view->out);
	view->style.is_summary = false;
	tally__clear(&view->total);
	view->run_times_ns.count = 0;
	return finish_text(view, err);
}
