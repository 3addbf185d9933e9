#include "util/resolve/variables.h"

#define LARGEST_BINARY (64 * GIB)

static const struct map *nearest_code_below(const struct maps *maps, u64 address)
{
	const struct map *found = NULL;

	for (u64 reach = MIB; !found && reach <= LARGEST_BINARY; reach *= 16) {
		for (const struct map *map = maps__next(maps, address - MIN(address, reach));
		     map && map->start <= address; map = maps__next(maps, map->end))
			found = map->dso->identity.kind == DSO_FILE && !map->is_data ? map : found;
	}
	return found;
}

const struct symbol *maps__find_variable(const struct maps *maps, u64 address, u64 *offset)
{
	const struct map *code = nearest_code_below(maps, address);
	const struct elf_file *file = code ? dso__image(code->dso) ?: dso__debug_file(code->dso) : NULL;
	u64 linked = 0;
	bool is_data = false;

	if (!file)
		return NULL;
	vec_for_each(segment, &file->segments) {
		if (segment->executable && segment->offset < map__offset(code, code->end) &&
		    code->pgoff < segment->offset + segment->size)
			linked = map__offset(code, address) - segment->offset + segment->address;
	}
	vec_for_each(segment, &file->segments)
		is_data |= linked && linked - segment->address < segment->size;

	const struct symbol *variable = is_data ? symtab__find(dso__symbols(code->dso), linked) : NULL;

	/* A label, such as __bss_start, only seems to reach that far. */
	if (!variable || (variable->flags & SYMBOL_SIZELESS))
		return NULL;
	*offset = linked - variable->start;
	return variable;
}

void put_variable(const struct symbol *variable, u64 offset, struct outbuf *out)
{
	outbuf__put_name(out, symbol__name(variable));
	if (offset)
		outbuf__printf(out, "+0x%" PRIx64, offset);
}
