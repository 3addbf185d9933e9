/* A sample as the Python values that handlers get. Documentation/perf-script-python.adoc lists their keys. */
#pragma once

#include "util/cmd/script/pickle.h"
#include "util/session/session.h"

struct sample_view {
	struct pickle *pickle;
	struct worker *worker;
	const struct event *event;
	const struct sample *sample;
	bool with_chain, with_inlines;
};

/* A new list of frames. The frames themselves are shared between samples. */
void put_call_chain(const struct sample_view *view);
void put_sample_dict(const struct sample_view *view);

/* The tuple (instruction, file, line) of the sampled address. */
void put_place(const struct sample_view *view);
