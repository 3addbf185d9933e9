/* script --per-event-dump: the text of each event goes to RECORDING.EVENT.dump. A zeroed one is empty. */
#pragma once

#include "util/base/destination.h"
#include "util/session/session.h"

struct event_file {
	struct destination to;
	u64 samples;
};

struct event_files {
	struct interner names;
	VEC(struct event_file *) files; /* by the name's number, so that events of one name share a file */
	VEC(struct event_file *) by_event;
	struct error error;
};

/* NULL after a failure, which is then in files->error. */
struct event_file *event_files__get(struct event_files *files, const struct session *session,
                                    const struct evsel *evsel);

/* Gives each event its file, even one without samples, and says what was written. */
int event_files__publish(struct event_files *files, const struct session *session, struct error *err);
void event_files__free(struct event_files *files);
