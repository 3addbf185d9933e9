/* For a command that makes its samples from those that the kernel takes: it decides what the recorder writes. */
#pragma once

#include "util/record/summary.h"

struct sifted_record {
	const struct session *session;
	const struct evsel *evsel;
	const struct record *record; /* as it would be written; NULL at the end */
	struct stack_verdict verdict;

	/* For the samples to write. Other records are written anyway. */
	struct outbuf *out;
	struct record_totals *totals;
};
