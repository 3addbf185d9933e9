/* Draws the slices of one lane. Those too narrow to see are pooled, so the picture's size follows only its width. */
#pragma once

#include "util/cmd/timechart/chart.h"

/* Lanes begin after their labels. */
#define CANVAS_LEFT 210

struct canvas {
	const struct chart *chart;
	struct outbuf *out;
	double pixels_per_ns;
	u64 highlight_time; /* UINT64_MAX for none */
	const char *highlight_name;
	s64 top_frequency;
};

struct slice_style {
	const char *class, *caption, *color;
	int top, height; /* within a row */
};

extern const struct slice_style slice_styles[SLICE_KINDS];

/* The height of a row of slices, and the colour of highlighted runs. */
#define ROW_HEIGHT 16
#define HIGHLIGHT_COLOR "#d6249f"

static inline double canvas__x(const struct canvas *canvas, u64 time)
{
	return CANVAS_LEFT + (double)time_since(canvas->chart->scheduler.first_time, time) * canvas->pixels_per_ns;
}

/* `owner` is NULL in a CPU's lane. */
void canvas__draw_slices(const struct canvas *canvas, const slice_vec *slices, const struct sched_task *owner, int y);

/* "comm (tid)", as markup. */
void put_task_name(struct outbuf *out, const struct sched_task *task);

/* In the unit that suits it: "12.3 ms". */
void put_duration(struct outbuf *out, u64 ns);

/* On a tooltip's next line, if there is a note. */
void put_note(struct outbuf *out, const char *note);
