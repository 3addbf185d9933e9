#include "util/capture/stack-copies.h"

/* A copy is taken right before its sample, unless the hypervisor steps in between. */
#define LONGEST_GAP_NS (100 * NSEC_PER_MSEC)

/* The sample of evsel__only_copies(). The registers follow, then the copy's size, the copy and its used size. */
struct copy_record {
	struct record header;
	u32 pid, tid;
	u64 time, abi;
	u64 words[];
} PACKED;

struct evsel evsel__without_copies(const struct evsel *evsel)
{
	struct evsel half = *evsel;

	half.attr.sample_stack_user = evsel->copies_apart || evsel->has_stand_in ? 0 : evsel->attr.sample_stack_user;

	/* A CPU may have one counter for its most precise events. */
	half.attr.precise_ip = evsel->has_stand_in ? 0 : evsel->attr.precise_ip;
	return half;
}

struct evsel evsel__only_copies(const struct evsel *evsel, size_t ring_size)
{
	const struct perf_event_attr *own = &evsel->attr, *leader = &evsel->leader->attr;
	struct evsel half = *evsel;

	half.attr = (struct perf_event_attr){
		.type = own->type,
		.size = own->size,
		.config = own->config,
		.sample_period = own->sample_period,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_regs_user = own->sample_regs_user,
		.sample_stack_user = own->sample_stack_user,
		.disabled = leader->disabled,
		.enable_on_exec = leader->enable_on_exec,
		.inherit = own->inherit,
		.exclude_user = own->exclude_user,
		.exclude_kernel = own->exclude_kernel,
		.exclude_hv = own->exclude_hv,
		.use_clockid = own->use_clockid,
		.clockid = own->clockid,
		.watermark = 1,
		.wakeup_watermark = (u32)(ring_size / 4),
	};
	return half;
}

static const struct copy_record *copy_at(struct stack_copies *copies, u64 position, size_t size)
{
	const struct ring *ring = &copies->ring;
	const size_t offset = position & (ring->size - 1), before_end = ring->size - offset;

	if (likely(size <= before_end))
		return (const struct copy_record *)(ring->data + offset);
	copies->joined = copies->joined ?: xmalloc(RECORD_MAX_SIZE + sizeof(u64));
	memcpy(mempcpy(copies->joined, ring->data + offset, before_end), ring->data, size - before_end);
	return (const struct copy_record *)copies->joined;
}

/* Both halves see the same registers. Of several such copies, the latest before the sample is its own. */
struct cursor stack_copies__find(struct stack_copies *copies, const struct sample *sample)
{
	const size_t count = (size_t)__builtin_popcountll(sample->user_regs.mask);
	const size_t head_size = sizeof(struct copy_record) + (count + 1) * sizeof(u64);
	u64 found = 0;
	size_t found_size = 0;

	if (copies->ring.control)
		copies->head = ring__head(&copies->ring);
	while (copies->position < copies->head) {
		const struct record header = copy_at(copies, copies->position, sizeof(header))->header;

		if (header.type == PERF_RECORD_SAMPLE && header.size > head_size) {
			const struct copy_record *copy = copy_at(copies, copies->position, head_size);

			if (copy->time > sample->time)
				break;
			if (copy->tid == (u32)sample->tid && sample->time - copy->time < LONGEST_GAP_NS &&
			    !memcmp(copy->words, sample->user_regs.values, count * sizeof(u64))) {
				found = copies->position;
				found_size = header.size;
			}
		}
		copies->position += MAX(header.size, sizeof(header));
	}
	if (!found_size)
		return (struct cursor){ 0 };

	const u8 *bytes = (const u8 *)copy_at(copies, found, found_size);
	const size_t room = found_size - head_size - sizeof(u64);

	return cursor__over(bytes + head_size, MIN(load_u64(bytes + head_size + room), room), false);
}

void stack_copies__release(struct stack_copies *copies, u64 up_to)
{
	copies->position = MAX(copies->position, up_to);
	if (copies->ring.control)
		ring__release(&copies->ring, copies->position);
}
