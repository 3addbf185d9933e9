/* Keeps what was read of threads at the moments of their samples, until those samples have been unwound. */
#pragma once

#include "util/capture/thread-messages.h"
#include "util/runtime/runtime.h"

struct thread_reading {
	u64 began, ended, sp; /* the times are in the samples' clock */
	struct kept_piece {
		u64 start;
		u8 *bytes;
		u32 size, room;
	} own, other;
	size_t extra_size;
	u64 extra[]; /* for the runtime */
};

/* Only the lock needs a value. */
struct readings {
	pthread_mutex_t lock;
	struct hashmap by_thread; /* each in the order of time */
	size_t bytes;
	u64 passed;            /* no sample before this time is left */
	struct outbuf samples; /* of stopped threads, in the order of time */
};

/* Its pieces are empty, with room for the message's ranges. */
struct thread_reading *thread_reading__new(const struct reading_message *message, size_t extra_size);
void thread_reading__delete(struct thread_reading *reading);

/* From a thread that is not running. */
void kept_piece__fill(struct kept_piece *piece, pid_t tid);

/* Needs the lock. It takes the reading, and returns false if that has not been kept with its stacks. */
bool readings__add(struct readings *readings, pid_t tid, struct thread_reading *reading);

/* These two are for what a BPF program sends, whose clock is not the samples'. */
void readings__add_probed(struct readings *readings, const struct runtime_host *host, pid_t tid,
                          struct thread_reading *reading);
void readings__add_page(struct readings *readings, const struct page_message *page);

/* The reading and the pieces stay until readings__drop(). */
const struct thread_reading *readings__find(struct readings *readings, const struct sample *sample,
                                            struct stack_pieces *pieces);

/* Appends the samples of stopped threads, up to that time. */
void readings__take_samples(struct readings *readings, const struct evlist *evlist, u64 until, struct outbuf *out);
void readings__drop(struct readings *readings, u64 before);
void readings__free(struct readings *readings);
