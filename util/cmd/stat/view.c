#include "util/cmd/stat/view.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>

#include "util/base/csv.h"
#include "util/cli/terminal.h"

#define INTERVALS_PER_HEADING 25
#define TIME_WIDTH 17
#define PERCENT_PER_MARK 5

static bool writes_own_file(const struct view_options *options)
{
	return options->path && strcmp(options->path, "-") != 0;
}

static int open_output(struct stat_view *view, struct error *err)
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
		if (view->fd < 0)
			return error__advise(err, "Choose another place with -o.", "cannot write %s", options->path);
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

int view__open(struct stat_view *view, const struct view_options *options, struct error *err)
{
	view->options = options;
	view->fd = STDERR_FILENO;
	view->silent = log_level.verbose < 0;
	view->style = (struct row_style){ .figures = &view->figures,
		                          .separator = csv__separator(options->separator),
		                          .json = options->json,
		                          .group_digits = tristate__or(options->big_numbers, true) };
	if (row_style__is_text(&view->style))
		view->numbers = load_number_locale();
	return open_output(view, err);
}

void view__close(struct stat_view *view)
{
	if (view->options && writes_own_file(view->options))
		close_pointee(&view->fd);
	if (view->numbers)
		freelocale(view->numbers);
	outbuf__free(&view->out);
	tally__clear(&view->total);
	vec_free(&view->places);
	vec_free(&view->domains.ids);
	figure_rules__free(&view->figures);
	vec_free(&view->run_times_ns);
}

static void start_text(const struct stat_view *view)
{
	if (view->numbers)
		uselocale(view->numbers);
}

static int finish_text(struct stat_view *view, struct error *err)
{
	uselocale(LC_GLOBAL_LOCALE);
	view->out.size = view->silent ? 0 : view->out.size;
	return outbuf__flush(&view->out, view->fd, err);
}

int view__begin(struct stat_view *view, const struct evlist *evlist, enum aggregation aggregation, struct error *err)
{
	const struct view_options *options = view->options;
	const time_t now = time(NULL);
	char date[32];

	view->total.rules = (struct tally_rules){
		.aggregation = aggregation,
		.places = &view->places,
		.domains = &view->domains,
		.scale = tristate__or(options->scale, true),
		.merge_uncore = !options->no_merge,
		.merge_hybrid = options->hybrid_merge,
	};
	figure_rules__prepare(&view->figures, evlist);
	if (view->has_old_text && ftruncate(view->fd, 0))
		return error__errno(err, "cannot write %s", options->path);
	if (writes_own_file(options) && !options->json)
		outbuf__printf(&view->out, "# started on %s\n", ctime_r(&now, date));
	return finish_text(view, err);
}

static void put_rows(struct stat_view *view, const struct tally *tally, const struct row_style *style, bool starts_page)
{
	if (view->options->metric_only == TRISTATE_ON) {
		columns__format(tally, style, style->separator ? !view->has_heading : starts_page, &view->out);
		view->has_heading = true;
		return;
	}
	if (starts_page && style->is_interval && row_style__is_text(style))
		rows__format_heading(tally, style, &view->out);
	rows__format(tally, style, &view->out);
}

int view__show_interval(struct stat_view *view, struct counts *counts, u64 time_ns, u64 length_ns, struct error *err)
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
	put_rows(view, &interval, &style, view->options->clears_screen || view->intervals % INTERVALS_PER_HEADING == 0);
	view->intervals++;
	tally__clear(&interval);
	return finish_text(view, err);
}

void view__add_run(struct stat_view *view, const struct counts *counts, u64 elapsed_ns)
{
	tally__add(&view->total, counts, false, elapsed_ns);
	vec_push(&view->run_times_ns, elapsed_ns);
}

static double seconds(double ns)
{
	return ns / NSEC_PER_SEC;
}

static void put_run_list(struct stat_view *view, int decimals)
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
static void put_mean_time(struct stat_view *view)
{
	const struct spread *elapsed = &view->total.elapsed_ns;
	const double error = seconds(spread__error(elapsed));
	const int decimals = 2 + (int)fmin(fmax(ceil(-log10(error)), 0), 7);

	if (view->options->lists_runs)
		put_run_list(view, decimals);
	outbuf__printf(&view->out, " %*.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n\n", TIME_WIDTH, decimals,
	               seconds(elapsed->mean), decimals, error, spread__percent(elapsed));
}

static void put_times(struct stat_view *view, const struct cpu_times *times)
{
	outbuf__printf(&view->out, " %*.9f seconds time elapsed\n\n", TIME_WIDTH, seconds(view->total.elapsed_ns.mean));
	if (times)
		outbuf__printf(&view->out, " %*.9f seconds user\n %*.9f seconds sys\n\n\n", TIME_WIDTH,
		               seconds((double)times->user_ns), TIME_WIDTH, seconds((double)times->system_ns));
}

static void put_report(struct stat_view *view, const char *subject, const struct cpu_times *times)
{
	struct outbuf *out = &view->out;

	outbuf__put_name_between(out, "\n Performance counter stats for ", subject, "");
	if (view->style.shows_spread)
		outbuf__printf(out, " (%zu runs)", view->run_times_ns.count);
	outbuf__puts(out, ":\n\n");
	put_rows(view, &view->total, &view->style, true);
	outbuf__puts(out, view->total.lines.count ? "\n" : "");
	if (view->style.shows_spread)
		put_mean_time(view);
	else
		put_times(view, times);
}

int view__show_total(struct stat_view *view, const char *subject, const struct cpu_times *times, struct error *err)
{
	const bool wanted = !view->intervals || view->options->summary;

	view->style.is_summary = view->intervals && !view->options->no_csv_summary;
	start_text(view);
	if (wanted && row_style__is_text(&view->style))
		put_report(view, subject, times);
	else if (wanted)
		put_rows(view, &view->total, &view->style, true);
	view->style.is_summary = false;
	tally__clear(&view->total);
	view->run_times_ns.count = 0;
	return finish_text(view, err);
}
