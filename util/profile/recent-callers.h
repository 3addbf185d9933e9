/*
 * The nodes that recent chains came to, but for their leaves. Most samples repeat the callers of an earlier one, and
 * are then recognised by their stored words, without a look at any frame.
 */
#pragma once

#include "util/resolve/quality.h"
#include "util/session/session.h"

#define RECENT_CALLERS_BITS 11
#define CALLER_WORDS (1 << 15)

/* A stored chain begins with a context's marker and the sampled address. */
#define FIRST_CALLER 2

/* A miss costs more than a hit saves. So after a trial with too few hits, the next samples are not looked up. */
#define TRIAL_SAMPLES 2048
#define FEWEST_HITS (TRIAL_SAMPLES * 2 / 3)
#define SAMPLES_AFTER_FAILURE (32 * TRIAL_SAMPLES)

struct known_callers {
	u64 maps_version, kernel_version;
	const struct evsel *layout;
	u32 root, node;
	u64 first_word; /* counts all that were ever kept */
	u16 length;
	u8 cpumode;
	struct stack_verdict verdict;
};

struct recent_callers {
	struct known_callers slots[1 << RECENT_CALLERS_BITS];
	u64 words[CALLER_WORDS]; /* a ring */
	u64 kept_words;
	u32 tries, hits, samples_to_skip;
};

static inline bool recent_callers__takes_sample(struct recent_callers *self)
{
	if (self->samples_to_skip) {
		self->samples_to_skip--;
		return false;
	}
	if (unlikely(++self->tries == TRIAL_SAMPLES)) {
		self->samples_to_skip = self->hits < FEWEST_HITS ? SAMPLES_AFTER_FAILURE : 0;
		self->tries = self->hits = 0;
	}
	return true;
}

/* NULL if the stack is more than the stored words say, or starts elsewhere than at the sampled address. */
static inline struct known_callers *recent_callers__slot(struct recent_callers *self, const struct sample *sample,
                                                         u32 root)
{
	const u64 marker = sample->cpumode == PERF_RECORD_MISC_USER ? (u64)PERF_CONTEXT_USER : (u64)PERF_CONTEXT_KERNEL;
	u64 hash = root;

	if (sample->chain_length < FIRST_CALLER || sample->user_regs.abi || sample->branch_count ||
	    (sample->cpumode != PERF_RECORD_MISC_USER && sample->cpumode != PERF_RECORD_MISC_KERNEL) ||
	    sample->chain[0] != marker || sample->chain[1] != sample->ip || is_context_marker(sample->ip))
		return NULL;
	for (u32 i = FIRST_CALLER; i < sample->chain_length; i++)
		hash = (hash << 7 | hash >> 57) + sample->chain[i];
	return &self->slots[hash * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_CALLERS_BITS)];
}

static inline bool recent_callers__match(const struct recent_callers *self, const struct known_callers *known,
                                         const struct event *event, const struct sample *sample, u32 root)
{
	return known->root == root && known->length == sample->chain_length && known->cpumode == sample->cpumode &&
	       known->maps_version == event->task->maps.version &&
	       known->kernel_version == event->task->kernel_maps.version && known->layout == event->layout &&
	       self->kept_words - known->first_word <= CALLER_WORDS &&
	       !memcmp(&self->words[known->first_word % CALLER_WORDS], sample->chain + FIRST_CALLER,
	               (sample->chain_length - FIRST_CALLER) * sizeof(u64));
}

static inline void recent_callers__keep(struct recent_callers *self, struct known_callers *known,
                                        const struct event *event, const struct sample *sample, u32 root, u32 node,
                                        struct stack_verdict verdict)
{
	const size_t count = sample->chain_length - FIRST_CALLER, room = CALLER_WORDS - self->kept_words % CALLER_WORDS;

	if (sample->chain_length > UINT16_MAX)
		return;
	self->kept_words += count > room ? room : 0;
	*known = (struct known_callers){
		event->task->maps.version, event->task->kernel_maps.version, event->layout,   root,   node,
		self->kept_words,          (u16)sample->chain_length,        sample->cpumode, verdict
	};
	memcpy(&self->words[self->kept_words % CALLER_WORDS], sample->chain + FIRST_CALLER, count * sizeof(u64));
	self->kept_words += count;
}

static inline void recent_callers__forget(struct recent_callers *self)
{
	self->kept_words += CALLER_WORDS + 1;
}
