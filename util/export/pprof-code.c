/* The code that a pprof profile refers to: binaries, addresses in them, and the functions and lines at each. */
#include "util/export/pprof.h"

/*
 * A profile merges processes that load a binary at different addresses. So each file gets a range of this size to
 * itself, in which an address is the range's start plus a file offset.
 */
#define FILE_RANGE BIT(40)
#define SMALLEST_PAGE (4 * KIB)

enum {
	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_OFFSET,
	MAPPING_FILE,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES
};
enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_SYSTEM_NAME,
	FUNCTION_FILE
};

struct binary_range {
	struct dso *dso;     /* NULL when no location lies in it */
	u64 lowest, highest; /* offsets */
	u64 base;            /* from an offset to its address in the profile */
	u64 samples;
	u32 id;
	bool has_functions, has_lines;
};

struct code_writer {
	struct pprof *pprof;
	struct binary_range *mappings; /* by the DSO's index */
	struct hashmap function_ids;   /* by the addresses of the symbol and the file's name */
	struct interner functions;     /* the strings of each */
};

static bool is_file(const struct dso *dso)
{
	return dso->identity.kind == DSO_FILE || dso->identity.kind == DSO_VDSO;
}

static void survey_mappings(struct binary_range *mappings, const struct profile *profile)
{
	vec_for_each(location, &profile->all.locations) {
		if (!location->dso)
			continue;

		struct binary_range *mapping = &mappings[location->dso->index];

		mapping->lowest = mapping->dso ? MIN(mapping->lowest, location->offset) : location->offset;
		mapping->highest = MAX(mapping->highest, location->offset);
		mapping->dso = location->dso;
		mapping->has_functions |= location->symbol != NULL;
		mapping->has_lines |= location->file != NULL;
	}
	for (u32 i = 1; i < profile->tree.count; i++) {
		const struct tree_node *node = &profile->tree.nodes[i];
		const struct dso *dso =
			node->depth > 1 ? profile->all.locations.items[node->location & ~LOCATION_HIDDEN].dso : NULL;

		if (dso)
			mappings[dso->index].samples += stack_tree__total(&profile->tree, i).count;
	}
}

/* NULL when the file is gone. */
static const struct elf_segment *code_segment(const struct binary_range *mapping)
{
	const struct elf_file *image = dso__image(mapping->dso);

	if (!image)
		return NULL;
	vec_for_each(segment, &image->segments) {
		if (segment->executable && segment->offset <= mapping->lowest)
			return segment;
	}
	return NULL;
}

/* Readers expect a mapping to start with its segment, and Go's disassembles only at link-time addresses. */
static void place_file(struct binary_range *mapping)
{
	const struct elf_segment *segment = code_segment(mapping);

	mapping->base = segment && mapping->id == 1 ? segment->address - segment->offset : mapping->id * FILE_RANGE;
	mapping->lowest = segment ? segment->offset - segment->offset % SMALLEST_PAGE : 0;
	mapping->highest = MAX(mapping->highest, FILE_RANGE / 2 - 1);
}

static void put_mapping(struct pprof *pprof, struct binary_range *mapping, u32 id)
{
	struct outbuf *message = &pprof->message;
	char build_id[BUILD_ID_TEXT_SIZE];

	mapping->id = id;
	if (is_file(mapping->dso))
		place_file(mapping);
	protobuf__put_number(message, MAPPING_ID, id);
	protobuf__put_number(message, MAPPING_START, mapping->base + mapping->lowest);
	protobuf__put_number(message, MAPPING_LIMIT, mapping->base + mapping->highest + 1);
	protobuf__put_number(message, MAPPING_OFFSET, mapping->lowest);
	protobuf__put_number(message, MAPPING_FILE, pprof__string(pprof, dso__long_name(mapping->dso)));
	protobuf__put_number(message, MAPPING_BUILD_ID, pprof__string(pprof, export__build_id(mapping->dso, build_id)));
	protobuf__put_number(message, MAPPING_HAS_FUNCTIONS, mapping->has_functions);
	protobuf__put_number(message, MAPPING_HAS_FILES, mapping->has_lines);
	protobuf__put_number(message, MAPPING_HAS_LINES, mapping->has_lines);
	protobuf__put_number(message, MAPPING_HAS_INLINES, mapping->has_lines);
	protobuf__nest(&pprof->out, PPROF_MAPPING, message);
}

static bool is_program(const struct dso *dso)
{
	return dso && dso->identity.kind == DSO_FILE && !strstr(dso->name, ".so");
}

/* Readers take the first mapping for the main program. */
static void put_mappings(struct pprof *pprof, struct binary_range *mappings, size_t count)
{
	struct binary_range *busiest = NULL;
	u32 id = 0;

	for (struct binary_range *mapping = mappings; mapping < mappings + count; mapping++) {
		if (is_program(mapping->dso) && (!busiest || mapping->samples > busiest->samples))
			busiest = mapping;
	}
	if (busiest)
		put_mapping(pprof, busiest, ++id);
	for (struct binary_range *mapping = mappings; mapping < mappings + count; mapping++) {
		if (mapping->dso && !mapping->id)
			put_mapping(pprof, mapping, ++id);
	}
}

/* pprof has files only in functions, so a function with lines in two files is written twice. */
static u64 function_id(struct code_writer *writer, const struct source_frame *source)
{
	union hashmap_value *id =
		hashmap__slot(&writer->function_ids, (uintptr_t)source->function, (uintptr_t)source->file);
	struct pprof *pprof = writer->pprof;
	u32 strings[3];

	if (id->number)
		return id->number;
	strings[0] = pprof__string(pprof, symbol__name(source->function));
	strings[1] = pprof__string(pprof, source->function->raw_name);
	strings[2] = pprof__string(pprof, source->file ? source->file : "");
	id->number = interner__add(&writer->functions, strings, sizeof(strings)) + 1;
	return id->number;
}

static void put_functions(const struct code_writer *writer)
{
	struct outbuf *message = &writer->pprof->message;

	for (u32 i = 0; i < writer->functions.values.count; i++) {
		const u32 *strings = interner__bytes(&writer->functions, i);

		protobuf__put_number(message, FUNCTION_ID, i + 1);
		protobuf__put_number(message, FUNCTION_NAME, strings[0]);
		protobuf__put_number(message, FUNCTION_SYSTEM_NAME, strings[1]);
		protobuf__put_number(message, FUNCTION_FILE, strings[2]);
		protobuf__nest(&writer->pprof->out, PPROF_FUNCTION, message);
	}
}

/* The workers have read the DWARF of these addresses already. */
static void put_lines(struct code_writer *writer, const struct location *location)
{
	struct pprof *pprof = writer->pprof;
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t count = 1;
	u64 address;

	frames[0] = (struct source_frame){ 0 };
	if (location->file && dso__address_of(location->dso, location->offset, &address))
		count = dso__source_frames(location->dso, address, true, frames);
	frames[count - 1].function = location->symbol;
	for (size_t i = 0; i < count && frames[i].function; i++) {
		protobuf__put_number(&pprof->part, LINE_FUNCTION, function_id(writer, &frames[i]));
		protobuf__put_number(&pprof->part, LINE_NUMBER, frames[i].line);
		protobuf__nest(&pprof->message, LOCATION_LINE, &pprof->part);
	}
}

static void put_location(struct code_writer *writer, const struct location *location, u32 id)
{
	const struct binary_range *mapping = location->dso ? &writer->mappings[location->dso->index] : NULL;
	struct outbuf *message = &writer->pprof->message;

	protobuf__put_number(message, LOCATION_ID, id);
	protobuf__put_number(message, LOCATION_MAPPING, mapping ? mapping->id : 0);
	protobuf__put_number(message, LOCATION_ADDRESS, (mapping ? mapping->base : 0) + location->offset);
	put_lines(writer, location);
	protobuf__nest(&writer->pprof->out, PPROF_LOCATION, message);
}

/* Names decide only between functions that a JIT put at one address, which makes this much faster than by name. */
static int compare_locations(const void *a, const void *b)
{
	const struct location *first = *(const struct location *const *)a, *second = *(const struct location *const *)b;
	int order = COMPARE(first->dso ? first->dso->index : UINT32_MAX, second->dso ? second->dso->index : UINT32_MAX);

	order = order ? order : COMPARE(first->offset, second->offset);
	return order ? order : location__compare(first, second);
}

void pprof__put_code(struct pprof *pprof, const struct dsos *dsos)
{
	const struct aggregate *all = &pprof->profile->all;
	struct code_writer writer = { .pprof = pprof,
		                      .mappings = xcalloc(dsos->all.count + 1, sizeof(struct binary_range)) };
	VEC(const struct location *) sorted = { 0 };

	survey_mappings(writer.mappings, pprof->profile);
	put_mappings(pprof, writer.mappings, dsos->all.count);
	vec_for_each(location, &all->locations)
		vec_push(&sorted, location);
	vec_sort(&sorted, compare_locations);
	pprof->location_ids = xcalloc(sorted.count + 1, sizeof(u32));
	for (u32 i = 0; i < sorted.count; i++) {
		pprof->location_ids[sorted.items[i] - all->locations.items] = i + 1;
		put_location(&writer, sorted.items[i], i + 1);
	}
	put_functions(&writer);
	vec_free(&sorted);
	free(writer.mappings);
	hashmap__free(&writer.function_ids);
	interner__free(&writer.functions);
}
