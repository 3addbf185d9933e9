/* The page: legend, time axis, lanes and wake-ups. slices.c fills the lanes. Details are tooltips, not scripts. */
#include "util/base/markup.h"
#include "util/base/text.h"
#include "util/cmd/timechart/chart.h"
#include "util/cmd/timechart/slices.h"

#define MARGIN 12
#define RIGHT_MARGIN 30
#define LANE_PADDING 3
#define ROW_PITCH (ROW_HEIGHT + LANE_PADDING)
#define LINE_HEIGHT 18
#define LEGEND_CHARACTER_WIDTH 7
#define LABEL_COLUMNS 15
#define TICK_SPACING 80
#define WAKEUP_SPACING 6
#define WAKEUP_COLOR "#1c7c3c"

#define USUAL_WIDTH 1200
#define PIXELS_PER_SECOND 200
#define WIDEST_BY_DEFAULT 20000

struct chart_page {
	struct canvas canvas;
	const struct chart *chart;
	struct outbuf *out;
	int width, y;
	int *task_rows; /* by task index: the middle of its row, or zero when it is not shown */
	bool used[SLICE_KINDS], has_wakeups, shaded;
};

static void put_style(struct outbuf *out)
{
	outbuf__puts(out, "<style>\n"
	                  "text { font: 12px sans-serif; fill: #24292f }\n"
	                  ".heading { font-weight: bold }\n"
	                  ".minor { font-size: 10px; fill: #6a737d }\n"
	                  ".on-dark, .on-light { font: 10px monospace; pointer-events: none }\n"
	                  ".on-dark { fill: white }\n"
	                  ".shade { fill: #24292f; opacity: 0.04 }\n"
	                  ".grid { stroke: #dfe3e8 }\n"
	                  ".wakeup { fill: " WAKEUP_COLOR "; stroke: " WAKEUP_COLOR "; stroke-opacity: 0.55 }\n"
	                  ".interrupt { fill: white; stroke: " WAKEUP_COLOR " }\n");
	for (size_t kind = 0; kind < SLICE_KINDS; kind++)
		outbuf__printf(out, ".%s { fill: %s }\n", slice_styles[kind].class, slice_styles[kind].color);
	outbuf__puts(out, ".highlight { fill: " HIGHLIGHT_COLOR " }\n</style>\n");
}

static void put_legend_entry(struct chart_page *page, int *x, const char *class, const char *caption, bool is_dot)
{
	const int width = 28 + LEGEND_CHARACTER_WIDTH * (int)strlen(caption);

	if (*x + width > page->width && *x > MARGIN) {
		*x = MARGIN;
		page->y += LINE_HEIGHT;
	}
	if (is_dot)
		outbuf__printf(page->out, "<circle class=\"%s\" cx=\"%d\" cy=\"%d\" r=\"3\"/>", class, *x + 6,
		               page->y - 4);
	else
		outbuf__printf(page->out, "<path class=\"%s\" d=\"M%d %dh12v-11h-12z\"/>", class, *x, page->y + 1);
	outbuf__printf(page->out, "<text x=\"%d\" y=\"%d\">%s</text>\n", *x + 17, page->y, caption);
	*x += width;
}

static void put_legend(struct chart_page *page)
{
	const struct scheduler *scheduler = &page->chart->scheduler;
	int x = MARGIN;

	page->y = MARGIN + LINE_HEIGHT / 2;
	outbuf__printf(page->out, "<text class=\"heading\" x=\"%d\" y=\"%d\">", MARGIN, page->y);
	put_duration(page->out, scheduler->last_time - scheduler->first_time);
	outbuf__puts(page->out, " from ");
	outbuf__put_time(page->out, scheduler->first_time, 0, false);
	outbuf__puts(page->out, "</text>\n");
	page->y += LINE_HEIGHT + LANE_PADDING;
	for (size_t kind = 0; kind < SLICE_KINDS; kind++) {
		if (page->used[kind] && kind != SLICE_BUSY)
			put_legend_entry(page, &x, slice_styles[kind].class, slice_styles[kind].caption, false);
	}
	if (page->chart->options->highlight)
		put_legend_entry(page, &x, "highlight", "highlighted", false);
	if (page->has_wakeups) {
		put_legend_entry(page, &x, "wakeup", "woken by a task", true);
		put_legend_entry(page, &x, "interrupt", "by an interrupt", true);
	}
	page->y += LINE_HEIGHT + MARGIN / 2;
}

/* 1, 2 or 5 times a power of ten. */
static u64 tick_interval(const struct canvas *canvas)
{
	const double least = TICK_SPACING / canvas->pixels_per_ns;
	u64 power = 1;

	while ((double)power * 5 < least && power <= UINT64_MAX / 50)
		power *= 10;
	return (double)power >= least ? power : (double)power * 2 >= least ? power * 2 : power * 5;
}

static void put_axis(const struct chart_page *page, int top, int bottom, struct outbuf *out)
{
	const struct scheduler *scheduler = &page->chart->scheduler;
	const u64 interval = tick_interval(&page->canvas), span = scheduler->last_time - scheduler->first_time;
	const u64 unit = interval >= NSEC_PER_SEC / 10    ? NSEC_PER_SEC
	                 : interval >= NSEC_PER_MSEC / 10 ? NSEC_PER_MSEC
	                                                  : NSEC_PER_USEC;

	for (u64 tick = 0; tick <= span / interval; tick++) {
		const double x = canvas__x(&page->canvas, scheduler->first_time + tick * interval);

		outbuf__printf(out,
		               "<path class=\"grid\" d=\"M%.2f %dV%d\"/>"
		               "<text class=\"minor\" x=\"%.2f\" y=\"%d\" text-anchor=\"middle\">%.10g %s</text>\n",
		               x, top + 4, bottom, x, top, (double)(tick * interval) / (double)unit,
		               unit == NSEC_PER_SEC    ? "s"
		               : unit == NSEC_PER_MSEC ? "ms"
		                                       : "µs");
	}
}

/* Opens the lane's group and its label. Every other lane is shaded. */
static void open_lane(struct chart_page *page, const char *class, int rows)
{
	outbuf__printf(page->out, "<g class=\"%s\">", class);
	page->shaded = !page->shaded;
	if (page->shaded)
		outbuf__printf(page->out, "<path class=\"shade\" d=\"M0 %dh%dv%dH0z\"/>", page->y, page->width,
		               rows * ROW_PITCH + LANE_PADDING);
	page->y += LANE_PADDING;
	outbuf__printf(page->out, "\n<text x=\"%d\" y=\"%d\">", MARGIN, page->y + ROW_HEIGHT - 4);
}

static void close_label(const struct chart_page *page, u64 total)
{
	outbuf__puts(page->out, "</text>\n");
	if (!total)
		return;
	outbuf__printf(page->out, "<text class=\"minor\" x=\"%d\" y=\"%d\" text-anchor=\"end\">", CANVAS_LEFT - 8,
	               page->y + ROW_HEIGHT - 4);
	put_duration(page->out, total);
	outbuf__puts(page->out, "</text>\n");
}

static void draw_row(struct chart_page *page, const slice_vec *slices, const struct sched_task *owner)
{
	canvas__draw_slices(&page->canvas, slices, owner, page->y);
	page->y += ROW_PITCH;
}

static void draw_cpu(struct chart_page *page, int number)
{
	const struct cpu_lane *lane = &page->chart->cpus.items[number];
	u64 busy = 0;

	vec_for_each(run, &lane->runs)
		busy += run->end - run->start;
	open_lane(page, "cpu", lane->frequencies.count ? 2 : 1);
	outbuf__printf(page->out, "CPU %d", number);
	close_label(page, busy);
	canvas__draw_slices(&page->canvas, &lane->idle_states, NULL, page->y);
	draw_row(page, &lane->runs, NULL);
	if (lane->frequencies.count)
		draw_row(page, &lane->frequencies, NULL);
	outbuf__puts(page->out, "</g>\n");
}

static void draw_task(struct chart_page *page, u32 index)
{
	const struct task_lane *lane = &page->chart->tasks.items[index];
	const struct sched_task *task = page->chart->scheduler.tasks.items[index];

	open_lane(page, "task", !!lane->states.count + !!lane->calls.count);
	markup__put_text(page->out, task->comm, text_clip(task->comm, strlen(task->comm), LABEL_COLUMNS));
	outbuf__printf(page->out, " <tspan class=\"minor\">%d</tspan>", task->tid);
	close_label(page, lane->run_time ?: lane->call_time);
	page->task_rows[index] = page->y + ROW_HEIGHT / 2;
	if (lane->states.count)
		draw_row(page, &lane->states, task);
	if (lane->calls.count)
		draw_row(page, &lane->calls, task);
	outbuf__puts(page->out, "</g>\n");
}

static void draw_wakeup(const struct chart_page *page, const struct wakeup *wakeup, u32 woken, double x)
{
	const int from = wakeup->waker ? page->task_rows[wakeup->waker->index] : 0, to = page->task_rows[woken];
	struct outbuf *out = page->out;

	outbuf__printf(out, "<g class=\"%s\"><title>", wakeup->waker ? "wakeup" : "interrupt");
	if (wakeup->waker)
		put_task_name(out, wakeup->waker);
	else
		outbuf__puts(out, "an interrupt");
	outbuf__puts(out, " wakes ");
	put_task_name(out, page->chart->scheduler.tasks.items[woken]);
	outbuf__puts(out, " at ");
	outbuf__put_time(out, wakeup->time, 0, false);
	put_note(out, wakeup->callers);
	outbuf__puts(out, "</title>");
	if (from)
		outbuf__printf(out, "<path d=\"M%.2f %dV%d\"/>", x, from, to);
	outbuf__printf(out, "<circle cx=\"%.2f\" cy=\"%d\" r=\"2\"/></g>\n", x, to);
}

/* A wake-up that would touch the one before is left out. */
static void draw_wakeups(const struct chart_page *page, u32 index)
{
	double free_from = 0;

	vec_for_each(wakeup, &page->chart->tasks.items[index].wakeups) {
		const double x = canvas__x(&page->canvas, wakeup->time);

		if (x < free_from)
			continue;
		draw_wakeup(page, wakeup, index, x);
		free_from = x + WAKEUP_SPACING;
	}
}

static void note_slices(struct chart_page *page, const slice_vec *slices)
{
	vec_for_each(slice, slices) {
		page->used[slice->kind] = true;
		if (slice->kind == SLICE_FREQUENCY)
			page->canvas.top_frequency = MAX(page->canvas.top_frequency, slice->value);
	}
}

static void survey(struct chart_page *page, const u32_vec *tasks)
{
	const struct chart *chart = page->chart;
	const char *highlight = chart->options->highlight;
	const u64 span = MAX(chart->scheduler.last_time - chart->scheduler.first_time, UINT64_C(1));
	const u64 natural_width = MIN(span / (NSEC_PER_SEC / PIXELS_PER_SECOND), WIDEST_BY_DEFAULT);

	page->width = chart->options->width ?: (int)MAX(natural_width, USUAL_WIDTH);
	page->canvas.pixels_per_ns = (page->width - CANVAS_LEFT - RIGHT_MARGIN) / (double)span;
	if (!highlight || !parse_duration(highlight, 1, &page->canvas.highlight_time)) {
		page->canvas.highlight_time = UINT64_MAX;
		page->canvas.highlight_name = highlight;
	}
	vec_for_each(lane, &chart->cpus) {
		note_slices(page, &lane->idle_states);
		note_slices(page, &lane->frequencies);
	}
	vec_for_each(index, tasks) {
		note_slices(page, &chart->tasks.items[*index].states);
		note_slices(page, &chart->tasks.items[*index].calls);
		page->has_wakeups |= chart->tasks.items[*index].wakeups.count > 0;
	}
}

void chart__draw(const struct chart *chart, const int_vec *cpus, const u32_vec *tasks, struct outbuf *out)
{
	/* The page's height and its grid come first in the file, but are known last. */
	auto_outbuf struct outbuf body = { 0 };
	auto_free int *task_rows = xcalloc(chart->tasks.count + 1, sizeof(*task_rows));
	struct chart_page page = {
		.canvas = { .chart = chart, .out = &body }, .chart = chart, .out = &body, .task_rows = task_rows
	};

	survey(&page, tasks);
	put_legend(&page);

	const int axis = page.y;

	page.y += MARGIN / 2;
	vec_for_each(cpu, cpus)
		draw_cpu(&page, *cpu);
	page.y += cpus->count && tasks->count ? MARGIN : 0;
	vec_for_each(index, tasks)
		draw_task(&page, *index);
	vec_for_each(index, tasks)
		draw_wakeups(&page, *index);

	outbuf__printf(out,
	               "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	               "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n",
	               page.width, page.y + MARGIN, page.width, page.y + MARGIN);
	put_style(out);
	outbuf__puts(out, "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n");
	put_axis(&page, axis, page.y, out);
	outbuf__put(out, body.data, body.size);
	outbuf__puts(out, "</svg>\n");
}
