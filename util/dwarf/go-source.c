#include "util/dwarf/go-source.h"

#include "util/symbol/go-table.h"

size_t dso__go_source_frames(struct dso *dso, u64 address, bool with_lines,
                             struct source_frame frames[MAX_SOURCE_FRAMES])
{
	const struct pclntab *table = dso__go_table(dso);
	struct go_frame found[MAX_SOURCE_FRAMES];
	struct go_function function;

	if (!table || !pclntab__find(table, address, &function))
		return 0;

	const size_t count = pclntab__frames(table, &function, address, found, ARRAY_SIZE(found));

	for (size_t i = 0; i < count; i++)
		frames[i] = (struct source_frame){
			.function = found[i].inlined ? dso__go_inlined_function(dso, found[i].inlined) : NULL,
			.file = with_lines ? found[i].file : NULL,
			.line = with_lines ? found[i].line : 0,
		};
	return count;
}
