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

/* On x86, of `call ADDRESS` and of the usual forms of `call *POINTER`. A length of 1 at least lies in the call. */
static u64 length_of_call(const struct map *map, u64 return_address)
{
	if (arch__find(NULL) == &arch_arm64)
		return 4;

	const struct elf_file *image = map->dso->identity.kind == DSO_FILE ? dso__image(map->dso) : NULL;
	const struct cursor code =
		image ? elf_file__bytes(image, map__offset(map, return_address) - 7, 7) : (struct cursor){ 0 };

	if (cursor__left(&code) != 7)
		return 1;
	if (code.end[-5] == 0xe8)
		return 5;
	for (int length = 6; length >= 2; length--) {
		const u8 *call = code.end - length, mode = call[1] >> 6, base = call[1] & 7;
		const int displacement = mode == 1 ? 1 : mode == 2 || (!mode && base == 5) ? 4 : 0;

		if (call[0] == 0xff && (call[1] >> 3 & 7) == 2 && length == 2 + (mode != 3 && base == 4) + displacement)
			return (u64)length + (call[-1] == 0x41 && call[1] != 0x15);
	}
	return 1;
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

	/* A leaf is looked up and annotated as it is, so it must be the call itself. */
	const u64 after = caller ? sample.chain[caller] : 0;
	const u64 leaf = caller ? after - length_of_call(maps__find(&event->task->maps, after), after) : sample.ip;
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
