/* The code cache: which compiled method or stub holds an address, and which methods were inlined there. */
#include "util/runtime/hotspot/jvm.h"

#define FREE_SEGMENT 0xff
#define MOST_HOPS 4096
#define LARGEST_BLOB (16 * MIB)
#define LARGEST_FRAME (1 * MIB)
#define DEEPEST_INLINING 128
#define PARKED_FRAMES "[frames on the heap]"

/* The VM's PcDesc. It describes the instructions that end at its offset. */
struct code_place {
	s32 offset;
	u32 scope, objects, flags;
};

/* Each segment of a heap has a byte that says how far back to look for its block's first. */
static u64 find_block(struct jvm *jvm, u64 pc)
{
	for (const struct code_heap *heap = jvm->heaps; heap < jvm->heaps + MOST_CODE_HEAPS; heap++) {
		u64 segment = (pc - heap->low) >> heap->shift;

		for (u32 hops = 0; pc >= heap->low && pc < heap->high && hops < MOST_HOPS; hops++) {
			u8 distance;

			if (!process_memory__read(&jvm->memory, heap->segments + segment, &distance, 1) ||
			    distance == FREE_SEGMENT || distance > segment)
				return 0;
			if (!distance)
				return heap->low + (segment << heap->shift);
			segment -= distance;
		}
	}
	return 0;
}

static struct cursor copy_of(struct jvm *jvm, u64 start, u64 end)
{
	const u64 size = end - start <= LARGEST_BLOB ? end - start : 0;
	u8 *bytes = jvm__keep(jvm, size);

	return cursor__over(bytes, process_memory__read(&jvm->memory, start, bytes, size) ? size : 0, false);
}

/* Up to 21, a method's debug information lies in its blob. */
static void read_old_nmethod(struct jvm *jvm, u64 address, struct code_blob *blob)
{
	const struct vm_layout *layout = &jvm->layout;
	const u64 scopes = jvm__field(jvm, address, &layout->compiled_scopes);
	const u64 places = address + jvm__field(jvm, address, &layout->nmethod_places);

	blob->method = jvm__field(jvm, address, &layout->compiled_method);
	blob->deopt_handlers[0] = jvm__field(jvm, address, &layout->compiled_deopt);
	blob->deopt_handlers[1] = jvm__field(jvm, address, &layout->compiled_handle_deopt);
	blob->metadata = copy_of(jvm, address + jvm__field(jvm, address, &layout->nmethod_metadata), scopes);
	blob->scopes = copy_of(jvm, scopes, places);
	blob->places = copy_of(jvm, places, address + jvm__field(jvm, address, &layout->nmethod_dependencies));
}

static void read_nmethod(struct jvm *jvm, u64 address, struct code_blob *blob)
{
	const struct vm_layout *layout = &jvm->layout;
	const u64 fixed = jvm__field(jvm, address, &layout->nmethod_immutable);
	const u64 changing = jvm__field(jvm, address, &layout->blob_mutable);
	const u64 scopes = fixed + jvm__field(jvm, address, &layout->nmethod_scopes);

	blob->method = jvm__field(jvm, address, &layout->nmethod_method);
	blob->deopt_handlers[0] = address + jvm__field(jvm, address, &layout->nmethod_deopt);
	blob->deopt_handlers[1] = address + jvm__field(jvm, address, &layout->nmethod_handle_deopt);
	blob->metadata = copy_of(jvm, changing + jvm__field(jvm, address, &layout->blob_relocation_size),
	                         changing + jvm__field(jvm, address, &layout->blob_mutable_size));
	blob->scopes = copy_of(jvm, scopes, fixed + jvm__field(jvm, address, &layout->nmethod_immutable_size));
	blob->places = copy_of(jvm, fixed + jvm__field(jvm, address, &layout->nmethod_places), scopes);
}

static struct code_blob *read_blob(struct jvm *jvm, u64 block, u64 now)
{
	const struct vm_layout *layout = &jvm->layout;
	const u64 address = block + layout->block_size.place;
	const u64 frame_size = jvm__field(jvm, address, &layout->blob_frame_size) * sizeof(u64);
	struct code_blob blob = {
		.sighting.seen_at = now,
		.read_at = now,
		.code = layout->blob_code.is_found ? jvm__field(jvm, address, &layout->blob_code)
		                                   : address + jvm__field(jvm, address, &layout->blob_code_offset),
		.frame_size = frame_size <= LARGEST_FRAME ? (u32)frame_size : 0,
		.frame_complete = (s32)jvm__field(jvm, address, &layout->blob_frame_complete),
	};
	char name[128];

	blob.end = address + vm_sighting__add(&blob.sighting, jvm, address + layout->blob_size.place, sizeof(u32));
	process_memory__string(&jvm->memory,
	                       vm_sighting__add(&blob.sighting, jvm, address + layout->blob_name.place, sizeof(u64)),
	                       name, sizeof(name));
	if (!vm_sighting__add(&blob.sighting, jvm, block + layout->block_used.place, 1) || !*name)
		return NULL;
	if (strcmp(name, "nmethod") != 0 && strcmp(name, "native nmethod") != 0) {
		blob.name = jvm__stub_frame(jvm, name);
		blob.serves_continuations = strstr(name, "StubRoutines (continuation");
	} else {
		vm_sighting__add(&blob.sighting, jvm, address + layout->nmethod_id.place, sizeof(u32));
		blob.original_pc = (s32)jvm__field(jvm, address, &layout->nmethod_original_pc);
		(layout->nmethod_method.is_found ? read_nmethod : read_old_nmethod)(jvm, address, &blob);
	}
	return memcpy(jvm__keep(jvm, sizeof(blob)), &blob, sizeof(blob));
}

static struct code_blob *find_blob(struct jvm *jvm, u64 pc, u64 time)
{
	const u64 now = clock_ns(jvm->host->clock);

	process_memory__clear(&jvm->memory);

	const u64 block = find_block(jvm, pc);
	struct code_blob *known = hashmap__get(&jvm->blobs, block, 0).pointer, *blob = known;

	if (!block)
		return NULL;
	if (!known || !vm_sighting__holds(&known->sighting, jvm, time)) {
		const bool is_contested = known && vm_sighting__is_recent(&known->sighting, time);

		blob = read_blob(jvm, block, now);
		jvm__count_unloaded(jvm);
		if (blob && (is_contested || !blob->name))
			blob->sighting.not_before = is_contested ? now : jvm->unloading.noticed_at;
		if (blob)
			hashmap__slot(&jvm->blobs, block, 0)->pointer = blob;
		else if (is_contested && time >= vm_sighting__doubt_until(&known->sighting, jvm))
			blob = known;
	}
	return blob && pc >= blob->code && pc <= blob->end ? blob : NULL;
}

/* The scope of the first place that ends there or later. Zero for none. */
static u32 scope_at(const struct code_blob *blob, u64 pc)
{
	const size_t count = cursor__left(&blob->places) / sizeof(struct code_place);
	const struct code_place *places = (const struct code_place *)blob->places.at;
	size_t low = 0;

	for (size_t high = count; low < high;) {
		const size_t middle = (low + high) / 2;

		if (places[middle].offset < (s64)(pc - blob->code))
			low = middle + 1;
		else
			high = middle;
	}
	while (low < count && !places[low].scope)
		low++;
	return low < count ? places[low].scope : 0;
}

/* Compiled code keeps its methods alive, so they are those that were there when the code was. */
static u64 frame_in(struct jvm *jvm, const struct code_blob *blob, u64 address, u64 bytecode_index)
{
	const struct java_method *method = jvm__method(jvm, address, blob->read_at);

	return method ? jvm__frame(jvm, method, bytecode_index) : jvm__stub_frame(jvm, UNKNOWN_METHOD);
}

/* A scope has its caller's scope, the number of its method among the metadata, and its place in the bytecode. */
static u16 read_frames(struct jvm *jvm, const struct code_blob *blob, u32 scope, u64 frames[DEEPEST_INLINING])
{
	u16 count = 0;

	while (scope && count < DEEPEST_INLINING) {
		struct cursor stream = blob->scopes, metadata = blob->metadata;

		cursor__take(&stream, scope);
		scope = jvm__take_number(jvm, &stream);
		cursor__take_array(&metadata, jvm__take_number(jvm, &stream) - 1, sizeof(u64));

		const u32 after_entry = jvm__take_number(jvm, &stream);
		const u64 method = cursor__u64(&metadata);

		if (stream.failed || metadata.failed)
			break;
		frames[count++] = frame_in(jvm, blob, method, after_entry - !!after_entry);
	}
	if (!count)
		frames[count++] = blob->name ?: frame_in(jvm, blob, blob->method, 0);
	return count;
}

static struct code_site *read_site(struct jvm *jvm, struct code_blob *blob, u64 pc, bool is_exact)
{
	u8 code[2 * BYTES_AROUND_SITE] = { 0 };
	u64 frames[DEEPEST_INLINING];

	/* The code may end with its page. */
	process_memory__read(&jvm->memory, pc - BYTES_AROUND_SITE, code, sizeof(code));

	const bool is_in_prologue = blob->frame_complete >= 0 && pc - blob->code < (u64)blob->frame_complete;
	const enum frame_progress state =
		is_exact ? frame_progress_at(jvm->machine, code + BYTES_AROUND_SITE, is_in_prologue) : FRAME_IS_WHOLE;
	const u16 count = read_frames(jvm, blob, state == FRAME_IS_WHOLE ? scope_at(blob, pc) : 0, frames);
	struct code_site *site = jvm__keep(jvm, sizeof(*site) + count * sizeof(*frames));

	*site = (struct code_site){ blob, blob->sighting.not_before, state,
		                    follows_call_at(jvm->machine, code + BYTES_AROUND_SITE), .count = count };
	memcpy(site->frames, frames, count * sizeof(*frames));

	/* Code outlives its methods for a moment. */
	if (!blob->name)
		site->not_before = MAX(site->not_before, jvm->unloading.noticed_at);
	site->is_barrier = blob->serves_continuations && !is_exact && !site->follows_call;

	/* It stands for methods, so it is no stub. */
	if (site->is_barrier)
		site->frames[0] = address_with_role(
			jvm->table.address + dso__add_function(jvm->table.dso, PARKED_FRAMES, "", 0, 0)->symbol.start,
			(struct frame_role){ 0 });
	return site;
}

const struct code_site *jvm__site(struct jvm *jvm, u64 pc, bool is_exact, u64 time)
{
	struct code_site *known = hashmap__get(&jvm->sites, pc, is_exact).pointer, *site = known;

	if (!known || !vm_sighting__holds(&known->blob->sighting, jvm, time)) {
		const bool is_contested = known && vm_sighting__is_recent(&known->blob->sighting, time);
		struct code_blob *blob = find_blob(jvm, pc, time);

		if (!blob || (known && blob == known->blob)) {
			jvm__count_unloaded(jvm);
			return is_contested && time >= vm_sighting__doubt_until(&known->blob->sighting, jvm) ? known
			                                                                                     : NULL;
		}
		site = hashmap__slot(&jvm->sites, pc, is_exact)->pointer = read_site(jvm, blob, pc, is_exact);
		if (is_contested)
			site->not_before = MAX(site->not_before, blob->read_at);
	}
	if (time < site->not_before)
		return NULL;
	site->blob->sighting.ran_at = MAX(site->blob->sighting.ran_at, time);
	return site;
}
