#include "util/cmd/annotate/annotation.h"

#include "util/base/statistics.h"
#include "util/base/threads.h"
#include "util/profile/hits.h"
#include "util/runtime/table/table.h"

static void *load_capstone_aside(UNUSED void *unused)
{
	struct error reported_when_needed;
	struct disassembler *disassembler = disassembler__new(EM_X86_64, false, &reported_when_needed);

	if (disassembler)
		disassembler__delete(disassembler);
	return NULL;
}

bool annotator__prepare_aside(pthread_t *thread)
{
	return !start_helper(thread, load_capstone_aside, NULL);
}

void annotator__init(struct annotator *annotator, const struct annotate_options *options)
{
	*annotator =
		(struct annotator){ .options = *options,
		                    .lock = PTHREAD_MUTEX_INITIALIZER,
		                    .sources = { .prefix = options->prefix, .prefix_strip = options->prefix_strip } };
}

void annotator__free(struct annotator *annotator)
{
	vec_for_each(spare, &annotator->spare_disassemblers)
		disassembler__delete(*spare);
	vec_free(&annotator->spare_disassemblers);
	source_files__free(&annotator->sources);
	code_reader__free(&annotator->code);
}

static int choose_disassembler(struct annotation *annotation, struct error *err)
{
	struct annotator *annotator = annotation->annotator;
	const u16 machine = annotation->code.machine;

	hold_lock(&annotator->lock);
	vec_for_each(spare, &annotator->spare_disassemblers) {
		if (disassembler__machine(*spare) != machine)
			continue;
		annotation->disassembler = *spare;
		*spare = annotator->spare_disassemblers.items[--annotator->spare_disassemblers.count];
		return 0;
	}
	annotation->disassembler = disassembler__new(machine, annotator->options.intel_syntax, err);
	if (!annotation->disassembler)
		return -1;
	if (annotator->options.intel_syntax && machine == EM_AARCH64 && !annotator->has_met_arm64)
		pr_warning("-M intel has no effect on arm64 code, which has one syntax. Leave it out.");
	annotator->has_met_arm64 |= machine == EM_AARCH64;
	return 0;
}

static void build(struct annotation *annotation)
{
	annotation->instructions.count = annotation->lines.count = annotation->notes.size = 0;
	arena__reset(&annotation->arena);
	annotation__disassemble(annotation, NULL);
	annotation__find_lines(annotation);
}

/* Without capstone for the processor, there are no arrows and no calls to follow. */
static int build_by_objdump(struct annotation *annotation, struct error *err)
{
	const struct annotate_options *options = &annotation->annotator->options;
	const bool is_in_file = annotation->dso->identity.kind == DSO_FILE && annotation->code.is_from_file &&
	                        !annotation->code.is_unrelocated && dso__image(annotation->dso)->mapped;
	auto_vec spelled_instructions spelled = { 0 };

	choose_disassembler(annotation, err);
	if (objdump__read(&spelled, options->objdump, options->intel_syntax, &annotation->code,
	                  annotation->symbol->start, is_in_file, &annotation->arena, err))
		return -1;
	annotation__disassemble(annotation, &spelled);
	annotation__find_lines(annotation);
	return 0;
}

static void explain_no_symbol(const struct dso *dso, struct error *err)
{
	auto_outbuf struct outbuf problem = { 0 };

	if (dso && dso->problem != DSO_FINE)
		dso__explain_problem(dso, &problem);
	error__format(err, 0, "%s", problem.size ? outbuf__string(&problem) : "the address is in no known function.");
}

static int take_lines_for_code(struct annotation *annotation, struct error *err)
{
	const struct table_function *function = (const struct table_function *)annotation->symbol;

	annotation->code = (struct code){ .size = function->symbol.size, .origin = annotation->dso->name };
	return function->file && function->first_line ? 0 : error__set(err, "the runtime knows no source lines of it.");
}

static int read_code(struct annotation *annotation, struct error *err)
{
	hold_lock(&annotation->annotator->lock);
	return code_reader__read(&annotation->annotator->code, annotation->dso, annotation->symbol, &annotation->code,
	                         err);
}

static int read_and_build(struct annotation *annotation, struct error *err)
{
	struct annotator *annotator = annotation->annotator;
	const bool has_code = !annotation__has_only_lines(annotation);

	if ((has_code ? read_code : take_lines_for_code)(annotation, err))
		return -1;
	if (has_code && annotator->options.objdump)
		return build_by_objdump(annotation, err);
	if (has_code && choose_disassembler(annotation, err))
		return -1;
	build(annotation);
	return 0;
}

struct annotation *annotation__new(struct annotator *annotator, struct dso *dso, const struct symbol *symbol,
                                   struct error *err)
{
	if (!symbol) {
		explain_no_symbol(dso, err);
		return NULL;
	}
	if (!symbol->size || (symbol->flags & SYMBOL_INLINED)) {
		error__format(err, 0, "it has no code of its own. Annotate the function that it was inlined into.");
		return NULL;
	}

	struct annotation *annotation = xcalloc(1, sizeof(*annotation));

	*annotation = (struct annotation){ .annotator = annotator, .dso = dso, .symbol = symbol };
	if (!read_and_build(annotation, err))
		return annotation;
	annotation__delete(annotation);
	return NULL;
}

static void forget_columns(struct annotation *annotation)
{
	vec_for_each(column, &annotation->columns) {
		free(column->event);
		free(column->instructions);
	}
	annotation->columns.count = 0;
}

void annotation__delete(struct annotation *annotation)
{
	if (!annotation)
		return;
	if (annotation->disassembler) {
		hold_lock(&annotation->annotator->lock);
		vec_push(&annotation->annotator->spare_disassemblers, annotation->disassembler);
	}
	forget_columns(annotation);
	vec_free(&annotation->columns);
	vec_free(&annotation->instructions);
	vec_free(&annotation->lines);
	vec_free(&annotation->known_starts);
	outbuf__free(&annotation->notes);
	arena__free(&annotation->arena);
	free(annotation->code.bytes);
	free(annotation);
}

static int compare_offsets(const void *a, const void *b)
{
	return COMPARE(*(const u32 *)a, *(const u32 *)b);
}

/*
 * A sample inside an instruction means that a table in the code has put the disassembly out of step. Not so in the
 * kernel, which patches its code, and whose probes report the address after their breakpoint.
 */
static void learn_starts(struct annotation *annotation, const struct profile *profile, u32 series)
{
	u32_vec *starts = &annotation->known_starts;
	size_t count;
	const struct hit *hits = profile__hits(profile, series, annotation->symbol, &count);

	while (!annotation->annotator->options.objdump) {
		const size_t known = starts->count;

		for (size_t i = 0; i < count; i++) {
			const u32 offset = hits[i].offset;

			if (offset < annotation->code.size && !hits[i].is_call &&
			    annotation->instructions.items[annotation__find(annotation, offset)].offset != offset)
				vec_push(starts, offset);
		}
		if (known == starts->count)
			break;
		vec_sort(starts, compare_offsets);
		build(annotation);
	}
}

static void add_column(struct annotation *annotation, const struct profile *profile, u32 series)
{
	struct annotation_column column = {
		.event = xstrdup(profile->series.items[series].name),
		.of_all = profile->series.items[series].total,
		.instructions =
			xcalloc(annotation->instructions.count + annotation->lines.count, sizeof(struct weight)),
	};
	size_t count;

	column.lines = column.instructions + annotation->instructions.count;
	for (const struct hit *hit = profile__hits(profile, series, annotation->symbol, &count); count--; hit++) {
		const u32 instruction = annotation__find(annotation, hit->offset);

		weight__add(&column.total, hit->weight);
		weight__add(&column.instructions[instruction], hit->weight);
		for (u32 line = annotation->instructions.items[instruction].line; line != NO_INDEX;
		     line = annotation->lines.items[line].parent)
			weight__add(&column.lines[line], hit->weight);
	}
	vec_push(&annotation->columns, column);
}

void annotation__count(struct annotation *annotation, const struct profile *profile, u32 first_series, u32 series_count)
{
	forget_columns(annotation);
	for (u32 i = 0; i < series_count && !dso__is_kernel(annotation->dso) && !annotation__has_only_lines(annotation);
	     i++)
		learn_starts(annotation, profile, first_series + i);
	for (u32 i = 0; i < series_count; i++)
		add_column(annotation, profile, first_series + i);
}

double annotation_column__percent(const struct annotation_column *column, struct weight weight,
                                  const struct annotate_options *options)
{
	const struct weight base = options->global ? column->of_all : column->total;

	return options->by_hits ? percent_of(weight.count, base.count) : percent_of(weight.period, base.period);
}
