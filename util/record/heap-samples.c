#include "util/record/heap-samples.h"

#include "arch/arch.h"
#include "util/capture/heap-protocol.h"

/* Our operator new[] calls the runtime's, which calls our operator new, and so on to malloc(). */
#define DEEPEST_LIBRARY_FRAME 12

static u64 register_of(const struct sample *hit, enum heap_register number)
{
	u64 value = 0;

	sample_regs__get(&hit->user_regs, number, &value);
	return value;
}

bool heap_hit__is_genuine(const struct sample *hit)
{
	return register_of(hit, HEAP_REGISTER_MAGIC) == HEAP_MAGIC;
}

struct heap_block heap_hit__block(const struct sample *hit)
{
	return (struct heap_block){ register_of(hit, HEAP_REGISTER_ADDRESS), register_of(hit, HEAP_REGISTER_SIZE),
		                    register_of(hit, HEAP_REGISTER_BYTES), hit->time };
}

/* The index of the return address that leads out of the library, or zero. */
static u32 find_caller(const struct sample *sample, const struct maps *maps, const char *library)
{
	u32 caller = 0;

	for (u32 i = 1; i + 1 < MIN(sample->chain_length, (u32)DEEPEST_LIBRARY_FRAME); i++) {
		const struct map *map = maps__find(maps, sample->chain[i]);

		if (map && !strcmp(map->dso->identity.path, library) && maps__find(maps, sample->chain[i + 1]))
			caller = i + 1;
	}
	return caller;
}

void heap_hit__complete(const struct event *event, const struct sample *hit, const char *library, struct outbuf *out,
                        size_t start)
{
	const struct evsel *evsel = event->evsel;
	const struct heap_block block = heap_hit__block(hit);
	auto_free struct record *record = xmemdup(out->data + start, out->size - start);
	const u8 *bytes = (const u8 *)record;
	struct sample sample;

	sample__parse(&sample, evsel, record);

	const u32 caller = find_caller(&sample, &event->task->maps, library);
	const u8 *tail = sample.raw + sample.raw_size;

	/* A leaf is looked up as it is, so it must lie in its call. */
	const u64 leaf = caller ? sample.chain[caller] - (arch__find(NULL) == &arch_arm64 ? 4 : 1) : sample.ip;
	const u64 head[] = { (u64)PERF_CONTEXT_USER, leaf };
	const size_t skipped = MIN(MAX(caller + 1, (u32)ARRAY_SIZE(head)), sample.chain_length);
	const size_t others = record->size - sample.chain_length * sizeof(u64) + sizeof(head) + sizeof(block);
	const size_t kept = MIN(sample.chain_length - skipped, (RECORD_MAX_SIZE - others) / sizeof(u64));

	out->size = start + evsel->sample_min_size - sizeof(u64);
	memcpy(out->data + start + evsel->ip_offset, &leaf, sizeof(leaf));
	outbuf__put_u64(out, block.bytes);
	if (evsel->attr.sample_type & PERF_SAMPLE_CALLCHAIN) {
		outbuf__put_u64(out, ARRAY_SIZE(head) + kept);
		outbuf__put(out, head, sizeof(head));
		outbuf__put(out, sample.chain + skipped, kept * sizeof(u64));
	}
	outbuf__put_u32(out, sizeof(block) + sizeof(u32));
	outbuf__put(out, &block, sizeof(block));
	outbuf__put_u32(out, 0);
	outbuf__put(out, tail, (size_t)(bytes + record->size - tail));
	record__end(out, start);
}
