/*
 * Carries records from the thread that drains the rings to the one that writes them, so that draining never waits
 * for a disk or an unwind table.
 */
#pragma once

#include <pthread.h>

#include "util/capture/capture.h"
#include "util/capture/detached.h"
#include "util/session/session.h"

/* What the writer is to do after a block's records. */
enum block_end {
	BLOCK_CONTINUES,
	BLOCK_ENDS_ROUND,
	BLOCK_ENDS_FILE,
	BLOCK_ENDS_RECORDING,
};

struct block {
	struct block *next;
	struct chunk *chunk; /* NULL when it has no records */
	size_t size;
	enum block_end end;
	u64 newest_time;  /* of all records drained so far, in the samples' clock */
	u64 wall_time_ns; /* when it was handed over */
	u64 handed_at;    /* the same in the samples' clock, if that can be asked */
};

struct backlog {
	const struct evlist *evlist;
	struct block *filling; /* the draining thread's own */
	u64 newest_time;
	struct capture *capture; /* the source of the records, for the stack copies that it keeps apart */
	bool may_drop_copies;
	size_t threads_to_touch; /* so many have their stacks touched at their first sample */
	int_vec touched;
	u64 last_full_copy;                 /* the time of its sample */
	bool copies_turned_full;            /* after a while without one; the draining thread clears it */
	struct detached_programs *detached; /* sees the records too; may be NULL */

	pthread_mutex_t lock;
	pthread_cond_t arrived;
	struct block *oldest, **end;
	size_t bytes;
};

void backlog__init(struct backlog *backlog, const struct evlist *evlist);
void backlog__free(struct backlog *backlog);

/* A ring_reader_fn for a backlog. Of a stack dump it copies only the part that the stack filled. */
void backlog__add(void *context, const struct record *record);
void backlog__add_all(struct backlog *backlog, const struct outbuf *records);
void backlog__hand_over(struct backlog *backlog, enum block_end end);

/* Waits for the oldest block. */
struct block *backlog__take(struct backlog *backlog);

/* Whether backlog__take() would return at once. */
bool backlog__has_block(struct backlog *backlog);
void block__feed(const struct block *block, struct session *session);
void block__delete(struct block *block);

/* Handed over and not taken yet; any thread may ask. */
static inline size_t backlog__bytes(const struct backlog *backlog)
{
	return __atomic_load_n(&backlog->bytes, __ATOMIC_RELAXED);
}
