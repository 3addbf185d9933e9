#include "util/cmd/timechart/slices.h"

#include <math.h>

#include "util/base/markup.h"
#include "util/base/text.h"

#define CHARACTER_WIDTH 6.1
#define FAINTEST_POOL 0.3
#define NARROWEST_SLICE 0.6

const struct slice_style slice_styles[SLICE_KINDS] = {
	[SLICE_RUNNING] = { "running", "running", "#2f6fd0", 0, ROW_HEIGHT },
	[SLICE_WAITING] = { "waiting", "waiting for a CPU", "#f2b134", 3, ROW_HEIGHT - 6 },
	[SLICE_BLOCKED] = { "blocked", "blocked", "#d9443c", 3, ROW_HEIGHT - 6 },
	[SLICE_SLEEPING] = { "sleeping", "sleeping", "#c3c9d1", ROW_HEIGHT / 2 - 2, 4 },
	[SLICE_BUSY] = { "busy", "busy", "#5b7fae", 0, ROW_HEIGHT },
	[SLICE_IDLE_STATE] = { "idle", "idle state", "#b5e2c4", 3, ROW_HEIGHT - 6 },
	[SLICE_FREQUENCY] = { "frequency", "frequency", "#c9b8e8", 0, ROW_HEIGHT },
	[SLICE_READ] = { "read", "read", "#1f9fb5", 0, ROW_HEIGHT / 2 },
	[SLICE_WRITE] = { "write", "write", "#5a4fcf", ROW_HEIGHT / 2, ROW_HEIGHT / 2 },
	[SLICE_RECEIVE] = { "receive", "receive", "#5cb85c", 0, ROW_HEIGHT / 2 },
	[SLICE_SEND] = { "send", "send", "#23763a", ROW_HEIGHT / 2, ROW_HEIGHT / 2 },
	[SLICE_SYNC] = { "sync", "sync", "#a8862b", 0, ROW_HEIGHT },
	[SLICE_POLL] = { "poll", "poll", "#bfd8dc", 3, ROW_HEIGHT - 6 },
	[SLICE_FAILED] = { "failed", "failed call", "#e8590c", 0, ROW_HEIGHT },
};

/* The narrow slices of one kind that start in one column of pixels. */
struct pool {
	const struct slice *first;
	double column;
	u64 count, time;
	bool highlighted;
};

void put_task_name(struct outbuf *out, const struct sched_task *task)
{
	markup__puts(out, task->comm);
	outbuf__printf(out, " (%d)", task->tid);
}

void put_duration(struct outbuf *out, u64 ns)
{
	if (ns >= NSEC_PER_SEC)
		outbuf__printf(out, "%.3f s", (double)ns / NSEC_PER_SEC);
	else if (ns >= NSEC_PER_MSEC)
		outbuf__printf(out, "%.3f ms", (double)ns / NSEC_PER_MSEC);
	else
		outbuf__printf(out, "%.1f µs", (double)ns / NSEC_PER_USEC);
}

void put_note(struct outbuf *out, const char *note)
{
	if (!note)
		return;
	outbuf__putc(out, '\n');
	markup__puts(out, note);
}

static bool is_call(const struct slice *slice)
{
	return slice->kind >= SLICE_READ;
}

static const struct sched_task *task_of(const struct canvas *canvas, const struct slice *slice,
                                        const struct sched_task *owner)
{
	return slice->kind == SLICE_BUSY ? canvas->chart->scheduler.tasks.items[slice->value] : owner;
}

static bool is_highlighted(const struct canvas *canvas, const struct slice *slice, const struct sched_task *owner)
{
	return (slice->kind == SLICE_RUNNING || slice->kind == SLICE_BUSY) &&
	       (slice->end - slice->start >= canvas->highlight_time ||
	        (canvas->highlight_name && !strcmp(task_of(canvas, slice, owner)->comm, canvas->highlight_name)));
}

/* A short call is stretched to --io-min-time, but not over the next one. */
static double width_of(const struct canvas *canvas, const struct slice *slice, const slice_vec *slices)
{
	u64 time = slice->end - slice->start;

	if (is_call(slice)) {
		const u64 limit = slice < vec_last(slices) ? slice[1].start : canvas->chart->scheduler.last_time;

		time = MAX(time, MIN(canvas->chart->options->io_min_time, time_since(slice->start, limit)));
	}
	return (double)time * canvas->pixels_per_ns;
}

static void describe_call(const struct slice *slice, struct outbuf *out)
{
	outbuf__puts(out, slice->note);
	if (slice->fd >= 0)
		outbuf__printf(out, "(fd %d)", slice->fd);
	outbuf__printf(out, " = %" PRId64, slice->value);
	if (slice->value < 0 && slice->value > -4096)
		outbuf__printf(out, " (%s)", strerror((int)-slice->value));
}

static void put_tooltip(const struct canvas *canvas, const struct slice *slice, struct outbuf *out)
{
	outbuf__puts(out, "<title>");
	if (is_call(slice))
		describe_call(slice, out);
	else if (slice->kind == SLICE_BUSY)
		put_task_name(out, task_of(canvas, slice, NULL));
	else if (slice->kind == SLICE_RUNNING)
		outbuf__printf(out, "running on CPU %" PRId64, slice->value);
	else if (slice->kind == SLICE_IDLE_STATE)
		outbuf__printf(out, "idle in C%" PRId64, slice->value);
	else if (slice->kind == SLICE_FREQUENCY)
		outbuf__printf(out, "%" PRId64 " MHz", slice->value / 1000);
	else
		outbuf__puts(out, slice_styles[slice->kind].caption);
	outbuf__puts(out, ": ");
	put_duration(out, slice->end - slice->start);
	outbuf__puts(out, " from ");
	outbuf__put_time(out, slice->start, 0, false);
	put_note(out, is_call(slice) ? NULL : slice->note);
	outbuf__puts(out, "</title>");
}

/* Leaves the tag open for more attributes. */
static void open_rect(const struct canvas *canvas, const struct slice *slice, bool highlighted, double x, double width,
                      int y)
{
	const struct slice_style *style = &slice_styles[slice->kind];
	int top = style->top, height = style->height;

	if (slice->kind == SLICE_FREQUENCY) {
		height = (int)MAX(slice->value * ROW_HEIGHT / MAX(canvas->top_frequency, 1), 1);
		top = ROW_HEIGHT - height;
	}
	outbuf__printf(canvas->out, "<rect class=\"%s%s\" x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\"",
	               style->class, highlighted ? " highlight" : "", x, y + top, width, height);
}

/* As much of it as fits, if that is worth reading. */
static void put_inscription(const struct canvas *canvas, const struct slice *slice, double x, double width, int y)
{
	const size_t room = (size_t)(MAX(width - 4, 0) / CHARACTER_WIDTH);
	auto_outbuf struct outbuf text = { 0 };

	if (!room)
		return;
	if (slice->kind == SLICE_BUSY && room >= 3)
		outbuf__put_name(&text, task_of(canvas, slice, NULL)->comm);
	else if (slice->kind == SLICE_RUNNING || slice->kind == SLICE_IDLE_STATE)
		outbuf__printf(&text, "%s%" PRId64, slice->kind == SLICE_RUNNING ? "" : "C", slice->value);
	else if (slice->kind == SLICE_FREQUENCY)
		outbuf__printf(&text, "%" PRId64 " MHz", slice->value / 1000);
	if (text.size && (slice->kind == SLICE_BUSY || text.size <= room)) {
		outbuf__printf(canvas->out, "<text class=\"%s\" x=\"%.2f\" y=\"%d\">",
		               slice->kind == SLICE_BUSY || slice->kind == SLICE_RUNNING ? "on-dark" : "on-light",
		               x + 2, y + ROW_HEIGHT - 4);
		markup__put_text(canvas->out, text.data, text_clip(text.data, text.size, room));
		outbuf__puts(canvas->out, "</text>\n");
	}
}

static void draw_slice(const struct canvas *canvas, const struct slice *slice, bool highlighted, double width, int y)
{
	const double x = canvas__x(canvas, slice->start);

	open_rect(canvas, slice, highlighted, x, width, y);
	/* Neighbouring tasks get far hues, and none comes near the highlight's. */
	if (slice->kind == SLICE_BUSY && !highlighted)
		outbuf__printf(canvas->out, " style=\"fill:hsl(%" PRId64 ",45%%,42%%)\"", 20 + slice->value * 97 % 250);
	outbuf__putc(canvas->out, '>');
	put_tooltip(canvas, slice, canvas->out);
	outbuf__puts(canvas->out, "</rect>\n");
	put_inscription(canvas, slice, x, width, y);
}

/* The fuller a pool's column, the darker. */
static void drain(const struct canvas *canvas, struct pool *pool, int y)
{
	if (pool->count == 1) {
		draw_slice(canvas, pool->first, pool->highlighted,
		           MAX((double)pool->time * canvas->pixels_per_ns, NARROWEST_SLICE), y);
	} else if (pool->count) {
		open_rect(canvas, pool->first, pool->highlighted, pool->column, 1, y);
		outbuf__printf(canvas->out, " opacity=\"%.2f\"><title>%" PRIu64 " × %s: ",
		               fmin(fmax((double)pool->time * canvas->pixels_per_ns, FAINTEST_POOL), 1), pool->count,
		               slice_styles[pool->first->kind].caption);
		put_duration(canvas->out, pool->time);
		outbuf__puts(canvas->out, "</title></rect>\n");
	}
	*pool = (struct pool){ 0 };
}

void canvas__draw_slices(const struct canvas *canvas, const slice_vec *slices, const struct sched_task *owner, int y)
{
	struct pool pools[SLICE_KINDS] = { 0 };

	vec_for_each(slice, slices) {
		const double width = width_of(canvas, slice, slices), column = floor(canvas__x(canvas, slice->start));
		const bool highlighted = is_highlighted(canvas, slice, owner);
		struct pool *pool = &pools[slice->kind];

		if (width >= 1) {
			draw_slice(canvas, slice, highlighted, width, y);
			continue;
		}
		if (!pool->count || pool->column != column) {
			drain(canvas, pool, y);
			*pool = (struct pool){ .first = slice, .column = column };
		}
		pool->count++;
		pool->time += slice->end - slice->start;
		pool->highlighted |= highlighted;
	}
	for (size_t kind = 0; kind < SLICE_KINDS; kind++)
		drain(canvas, &pools[kind], y);
}
