/* Finds the scheduler's tracepoints in a recording, and the fields and state letters of the kernel that made it. */
#pragma once

#include "util/session/reducer.h"

/* Larger numbers come from damaged samples. */
#define SCHED_MAX_CPUS 16384

/* The bits that kernels since 4.14 report. */
#define USUAL_STATES 512

#define COMM_SIZE 16

enum sched_event_kind {
	SCHED_EVENT_OTHER,
	SCHED_EVENT_SWITCH,
	SCHED_EVENT_WAKEUP,
	SCHED_EVENT_MIGRATION,
	SCHED_EVENT_RUNTIME,
	SCHED_EVENT_FORK,
	SCHED_EVENT_KINDS,
};

struct task_fields {
	const struct tracepoint_field *tid, *comm, *prio;
};

/* Where a payload has the digest's fields, if they have their usual sizes and our byte order. Absent ones are at zero.
 */
struct plain_layout {
	u32 least_size; /* UINT32_MAX if they do not */
	u16 own_tid, tid, next_tid, name, next_name, value;
	bool has_name, has_next_name; /* of a fixed size */
	u64 value_mask;
};

/* How to read one evsel. Fields that it lacks are NULL. */
struct sched_format {
	enum sched_event_kind kind;
	u32 index;
	const struct evsel *evsel;
	const struct tracepoint *tracepoint; /* NULL for events of other types */
	struct plain_layout plain;
	const struct tracepoint_field *context_tid;
	struct task_fields task, next;
	const struct tracepoint_field *value; /* for the digest */
	const struct tracepoint_field *from_cpu, *to_cpu;
};

/* What the model needs of a sample. */
struct sched_digest {
	u64 time;
	u64 value;           /* a switch's state, the run time that is charged, or a wake-up's common_flags */
	u64 name, next_name; /* hashes; zero if unknown */
	const u8 *payload;
	s32 own_tid, tid,
		next_tid; /* the kernel's own. The sample's belong to the recorder's namespace, and end at exit. */
	s32 pid;          /* the sample's */
	u16 payload_size, cpu;
	u32 format : 28, kind : 3, has_own_pid : 1;
};

/* A zeroed one is empty. */
struct sched_decoder {
	VEC(struct sched_format) formats; /* by evsel index */
	bool has[SCHED_EVENT_KINDS];
};

/* Describes all the events that the session has now. A pipe may bring more later. */
int sched_decoder__load(struct sched_decoder *decoder, const struct session *session, struct error *err);
void sched_decoder__free(struct sched_decoder *decoder);

/* Others are damaged. */
static inline bool sample__suits_sched(const struct sample *sample)
{
	return (u32)sample->cpu < SCHED_MAX_CPUS && sample->raw_size && sample->time;
}

static inline u64 hash_name(const u8 name[COMM_SIZE])
{
	return hash_pair(load_u64(name), load_u64(name + sizeof(u64)));
}

/* The same hash of a name in a field of variable size; zero for one that is too long. */
u64 hash_name_field(const struct tracepoint_field *field, const struct sample *sample);

static inline void sched_digest__take_sample(struct sched_digest *digest, const struct sched_format *format,
                                             enum sched_event_kind kind, const struct sample *sample, s32 own_tid)
{
	digest->time = sample->time;
	digest->payload = sample->raw;
	digest->payload_size = (u16)sample->raw_size;
	digest->cpu = (u16)sample->cpu;
	digest->format = format->index;
	digest->kind = kind;
	digest->own_tid = own_tid;
	digest->pid = sample->pid;
	digest->has_own_pid = own_tid == sample->tid;
}

/* Fails unless the payload has the usual layout. `kind` is the format's, and a constant one spares much. */
static inline __attribute__((always_inline)) bool sched_format__digest_usual(const struct sched_format *format,
                                                                             enum sched_event_kind kind,
                                                                             const struct sample *sample,
                                                                             struct sched_digest *digest)
{
	const struct plain_layout *plain = &format->plain;
	const u8 *const raw = sample->raw;

	if (unlikely(sample->raw_size < plain->least_size))
		return false;
	sched_digest__take_sample(digest, format, kind, sample, (s32)load_u32(raw + plain->own_tid));
	digest->value = load_u64(raw + plain->value) & plain->value_mask;
	digest->tid = (s32)load_u32(raw + plain->tid);
	digest->next_tid = (s32)load_u32(raw + plain->next_tid);
	digest->next_name = kind == SCHED_EVENT_SWITCH && plain->has_next_name ? hash_name(raw + plain->next_name) : 0;

	/* The name of a task that is charged run time is seldom looked at. */
	digest->name = kind == SCHED_EVENT_RUNTIME ? 0
	               : likely(plain->has_name)   ? hash_name(raw + plain->name)
	                                           : hash_name_field(format->task.comm, sample);
	return true;
}

void sched_format__digest_unusual(const struct sched_format *format, const struct sample *sample,
                                  struct sched_digest *digest);

/* Of any sample that suits. */
static inline __attribute__((always_inline)) void sched_decoder__digest(const struct sched_decoder *decoder,
                                                                        const struct evsel *evsel,
                                                                        const struct sample *sample,
                                                                        struct sched_digest *digest)
{
	const struct sched_format *format = &decoder->formats.items[evsel->index];

	if (unlikely(!sched_format__digest_usual(format, format->kind, sample, digest)))
		sched_format__digest_unusual(format, sample, digest);
}

/* A cache for one thread. A zeroed one is empty. */
struct state_letters {
	struct hashmap all;
	char usual[USUAL_STATES]; /* zero until known */
};

char state_letters__find(struct state_letters *letters, const struct sched_format *format, const struct sample *sample,
                         u64 state);

static inline void state_letters__free(struct state_letters *letters)
{
	hashmap__free(&letters->all);
}

/* The state in which a switch leaves its task: R, S, D and so on. */
static inline char sched_digest__state(const struct sched_digest *digest, struct state_letters *letters,
                                       const struct sched_decoder *decoder, const struct sample *sample)
{
	if (!digest->tid)
		return 'I';
	if (likely(digest->value < USUAL_STATES && letters->usual[digest->value]))
		return letters->usual[digest->value];
	return state_letters__find(letters, &decoder->formats.items[digest->format], sample, digest->value);
}

static inline bool is_exit_state(char state)
{
	return state == 'X' || state == 'Z' || state == 'x';
}
