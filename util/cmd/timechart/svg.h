/* Draws a chart. The picture has no scripts: each shape's details are its tooltip. */
#pragma once

#include "util/cmd/timechart/chart.h"

/* `cpus` and `tasks` are the lanes to draw, from the top. */
void chart__draw(const struct chart *chart, const int_vec *cpus, const u32_vec *tasks, struct outbuf *out);
