#include "util/cmd/script/sample-dict.h"

#include "util/base/text.h"
#include "util/event/data-source.h"
#include "util/script/fields.h"
#include "util/unwind/x86-decode.h"

/* Upstream's values for fields that were not recorded. */
#define NO_ID UINT64_MAX
#define NO_DATA_SOURCE                                                                                                 \
	(PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(LOCK, NA) |                     \
	 PERF_MEM_S(TLB, NA) | PERF_MEM_S(LVLNUM, NA))

#define MAX_X86_INSTRUCTION 15

struct location_keys {
	const char *dso, *build_id, *map_start, *map_end, *map_offset, *symbol, *symbol_offset;
};

static struct outbuf *scratch_of(const struct sample_view *view)
{
	struct outbuf *scratch = &view->worker->resolver->scratch;

	scratch->size = 0;
	return scratch;
}

static void put_symbol_dict(struct pickle *pickle, const struct frame *frame, const struct symbol *function)
{
	static const u8 elf_bindings[] = {
		[BINDING_WEAK] = STB_WEAK, [BINDING_LOCAL] = STB_LOCAL, [BINDING_GLOBAL] = STB_GLOBAL
	};
	const struct symbol *holder = frame->symbol ?: function;
	const u64 start = frame->offset - frame->symbol_offset;

	if (pickle__recall(pickle, function, start))
		return;
	pickle__op(pickle, PICKLE_MARK);
	pickle__number_item(pickle, "start", start);
	pickle__number_item(pickle, "end", start + holder->size);
	pickle__number_item(pickle, "binding", elf_bindings[holder->binding]);
	pickle__constant_item(pickle, "name", symbol__name(function));
	pickle__op(pickle, PICKLE_DICT);
	pickle__remember(pickle, function, start);
}

static void put_frame_dict(const struct sample_view *view, const struct stack_iterator *source)
{
	const struct frame *frame = source->frame;
	struct pickle *pickle = view->pickle;

	pickle__op(pickle, PICKLE_MARK);
	pickle__number_item(pickle, "ip", source->address);
	if (source->function) {
		pickle__constant(pickle, "sym");
		put_symbol_dict(pickle, frame, source->function);
		pickle__number_item(pickle, "sym_off", frame->symbol_offset);
	}
	if (source->file && view->with_inlines) {
		struct outbuf *text = scratch_of(view);

		outbuf__printf(text, "%s:%u", dso__source_name(frame->dso, source->file), source->line);
		pickle__constant(pickle, "sym_srcline");
		pickle__text(pickle, text->data, text->size);
	}
	if (frame->dso)
		pickle__constant_item(pickle, "dso", dso__long_name(frame->dso));
	pickle__op(pickle, PICKLE_DICT);
}

void put_call_chain(const struct sample_view *view)
{
	if (!view->with_chain) {
		pickle__op(view->pickle, PICKLE_EMPTY_LIST);
		return;
	}
	pickle__op(view->pickle, PICKLE_MARK);
	stack_for_each(each, view->worker->resolver, view->event->task, view->event->layout, view->sample,
	               view->with_inlines ? STACK_INLINES : 0) {
		const void *owner =
			view->with_inlines ? (const void *)&each.frame->source[each.functions_left] : each.frame;

		if (likely(pickle__recall(view->pickle, owner, each.address)))
			continue;
		put_frame_dict(view, &each);
		pickle__remember(view->pickle, owner, each.address);
	}
	pickle__op(view->pickle, PICKLE_LIST);
}

static void put_location_items(const struct sample_view *view, const struct location_keys *keys,
                               const struct frame *frame, u64 address)
{
	const struct task_view *task = view->event->task;
	struct pickle *pickle = view->pickle;

	if (!frame->dso)
		return;

	const struct build_id *id = &frame->dso->identity.build_id;
	const struct map *map = map_cache__find(&view->worker->resolver->maps,
	                                        dso__is_kernel(frame->dso) ? &task->kernel_maps : &task->maps, address);

	pickle__constant_item(pickle, keys->dso, dso__long_name(frame->dso));
	pickle__constant(pickle, keys->build_id);
	if (!pickle__recall(pickle, id, 0)) {
		char text[BUILD_ID_TEXT_SIZE];

		build_id__format(id, text);
		pickle__text(pickle, text, frame->dso->identity.id_is_checksum ? 0 : strlen(text));
		pickle__remember(pickle, id, 0);
	}
	pickle__number_item(pickle, keys->map_start, map ? map->start : 0);
	pickle__number_item(pickle, keys->map_end, map ? map->end : 0);
	pickle__number_item(pickle, keys->map_offset, map && !dso__is_kernel(frame->dso) ? map->pgoff : 0);
	if (frame->symbol) {
		pickle__constant_item(pickle, keys->symbol, symbol__name(frame->symbol));
		pickle__number_item(pickle, keys->symbol_offset, frame->symbol_offset);
	}
}

static const struct frame *frame_at(const struct sample_view *view, u64 address)
{
	return resolver__any_frame(view->worker->resolver, view->event->task, address, view->sample->time);
}

static u64 stream_id_of(const struct event *event)
{
	const u64 earlier = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
	                    PERF_SAMPLE_ADDR | PERF_SAMPLE_ID;
	const u64 type = event->layout->attr.sample_type;
	const unaligned_u64 *words = (const void *)(event->record + 1);

	return type & PERF_SAMPLE_STREAM_ID ? words[__builtin_popcountll(type & earlier)] : NO_ID;
}

static void put_counter(struct pickle *pickle, struct counter_value counter, bool with_lost, u64 lost)
{
	pickle__op(pickle, PICKLE_MARK);
	pickle__unsigned(pickle, counter.id);
	pickle__unsigned(pickle, counter.value);
	if (with_lost)
		pickle__unsigned(pickle, lost);
	pickle__op(pickle, PICKLE_TUPLE);
}

static void put_counter_items(struct pickle *pickle, const struct evsel *layout, const struct sample *sample)
{
	const u64 format = layout->attr.read_format;
	const bool is_group = format & PERF_FORMAT_GROUP, with_lost = format & PERF_FORMAT_LOST;
	const int time_count =
		!!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) + !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	const size_t words = 1 + (size_t) !!(format & PERF_FORMAT_ID) + with_lost + (is_group ? 0 : (size_t)time_count);

	/* The times stand before a group's values, and after a single one. */
	const unaligned_u64 *times = sample->counters ? sample->counters + (is_group ? -time_count : 1) : NULL;

	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		pickle__number_item(pickle, "time_enabled", times ? times[0] : 0);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		pickle__number_item(pickle, "time_running", times ? times[time_count - 1] : 0);
	pickle__constant(pickle, "values");
	pickle__op(pickle, PICKLE_MARK);
	for (u32 i = 0; sample->counters && i < sample->counter_count; i++)
		put_counter(pickle, sample__counter(sample, layout, i), with_lost,
		            sample->counters[(i + 1) * words - 1]);
	if (!sample->counters && !is_group)
		put_counter(pickle, (struct counter_value){ 0 }, with_lost, 0);
	pickle__op(pickle, PICKLE_LIST);
}

static void put_data_source_items(const struct sample_view *view)
{
	static const u8 owner;
	const u64 source =
		view->event->layout->attr.sample_type & PERF_SAMPLE_DATA_SRC ? view->sample->data_src : NO_DATA_SOURCE;

	pickle__number_item(view->pickle, "datasrc", source);
	pickle__constant(view->pickle, "datasrc_decode");
	if (pickle__recall(view->pickle, &owner, source))
		return;

	struct outbuf *text = scratch_of(view);

	data_source__format(source, text);
	pickle__text(view->pickle, text->data, text->size);
	pickle__remember(view->pickle, &owner, source);
}

static void put_fields_dict(const struct sample_view *view)
{
	static const struct location_keys address_keys = { "addr_dso",         "addr_dso_bid",   "addr_dso_map_start",
		                                           "addr_dso_map_end", "addr_map_pgoff", "addr_symbol",
		                                           "addr_symoff" };
	const struct evsel *layout = view->event->layout;
	const struct sample *sample = view->sample;
	struct pickle *pickle = view->pickle;

	pickle__op(pickle, PICKLE_MARK);
	pickle__number_item(pickle, "id", layout->id_offset ? sample->id : NO_ID);
	pickle__number_item(pickle, "stream_id", stream_id_of(view->event));
	pickle__number_item(pickle, "pid", (u32)sample->pid);
	pickle__number_item(pickle, "tid", (u32)sample->tid);
	pickle__number_item(pickle, "cpu", (u32)sample->cpu);
	pickle__number_item(pickle, "ip", sample->ip);
	pickle__number_item(pickle, "time", sample->time);
	pickle__number_item(pickle, "period", sample->period);
	pickle__number_item(pickle, "phys_addr", sample->phys_addr);
	pickle__number_item(pickle, "addr", sample->addr);
	put_counter_items(pickle, layout, sample);
	pickle__number_item(pickle, "weight", sample->weight);
	pickle__number_item(pickle, "ins_lat", sample->instruction_latency);
	pickle__number_item(pickle, "transaction", sample->transaction);
	put_data_source_items(view);
	pickle__number_item(pickle, "cpumode", sample->cpumode);
	if ((layout->attr.sample_type & PERF_SAMPLE_ADDR) && evsel__is_page_fault(view->event->evsel)) {
		pickle__bool_item(pickle, "addr_correlates_sym", true);
		put_location_items(view, &address_keys, frame_at(view, sample->addr), sample->addr);
	}
	pickle__op(pickle, PICKLE_DICT);
}

static void put_branch_dso(const struct sample_view *view, const char *key, u64 address)
{
	const struct dso *dso = frame_at(view, address)->dso;

	pickle__constant_item(view->pickle, key, dso ? dso__long_name(dso) : "[unknown]");
}

static void put_branch_items(const struct sample_view *view, const struct branch *branch)
{
	pickle__number_item(view->pickle, "from", branch->from);
	pickle__number_item(view->pickle, "to", branch->to);
	pickle__bool_item(view->pickle, "mispred", branch->mispredicted);
	pickle__bool_item(view->pickle, "predicted", branch->predicted);
	pickle__bool_item(view->pickle, "in_tx", branch->in_transaction);
	pickle__bool_item(view->pickle, "abort", branch->aborted);
	pickle__number_item(view->pickle, "cycles", branch->cycles);
	put_branch_dso(view, "from_dsoname", branch->from);
	put_branch_dso(view, "to_dsoname", branch->to);
}

static void put_branch_symbol(const struct sample_view *view, const char *key, u64 address)
{
	const struct frame *frame = frame_at(view, address);
	struct outbuf *text = scratch_of(view);

	outbuf__puts(text, frame->symbol ? symbol__name(frame->symbol) : "[unknown]");
	if (frame->symbol) {
		outbuf__puts(text, "+0x");
		outbuf__put_hex(text, frame->symbol_offset, 0, '0');
	}
	pickle__constant(view->pickle, key);
	pickle__common_text(view->pickle, text->data, text->size);
}

static void put_named_branch_items(const struct sample_view *view, const struct branch *branch)
{
	put_branch_symbol(view, "from", branch->from);
	put_branch_symbol(view, "to", branch->to);
	pickle__constant_item(view->pickle, "pred", branch->mispredicted ? "M" : branch->predicted ? "P" : "-");
	pickle__constant_item(view->pickle, "in_tx", branch->in_transaction ? "X" : "-");
	pickle__constant_item(view->pickle, "abort", branch->aborted ? "A" : "-");
}

static void put_branches_item(const struct sample_view *view, const char *key,
                              void (*put_items)(const struct sample_view *, const struct branch *))
{
	pickle__constant(view->pickle, key);
	pickle__op(view->pickle, PICKLE_MARK);
	for (u32 i = 0; i < view->sample->branch_count; i++) {
		pickle__op(view->pickle, PICKLE_MARK);
		put_items(view, &view->sample->branches[i]);
		pickle__op(view->pickle, PICKLE_DICT);
	}
	pickle__op(view->pickle, PICKLE_LIST);
}

static void put_registers_item(const struct sample_view *view, const char *key, const struct sample_regs *regs)
{
	struct outbuf *text = scratch_of(view);

	if (regs->abi)
		format_registers(view->worker->session, regs, text);
	pickle__constant(view->pickle, key);
	pickle__text(view->pickle, text->data, text->size);
}

static void put_event_items(const struct sample_view *view)
{
	const struct evsel *evsel = view->event->evsel;

	pickle__constant(view->pickle, "ev_name");
	pickle__common_text(view->pickle, evsel->name, strlen(evsel->name));
	pickle__constant(view->pickle, "attr");
	if (pickle__recall(view->pickle, evsel, 0))
		return;

	struct outbuf *attr = scratch_of(view);

	evsel__put_attr(evsel, MAX(attr__needed_size(&evsel->storage), MIN(evsel->attr.size, (u32)ATTR_MAX_SIZE)),
	                attr);
	pickle__bytes(view->pickle, attr->data, attr->size);
	pickle__remember(view->pickle, evsel, 0);
}

void put_sample_dict(const struct sample_view *view)
{
	static const struct location_keys ip_keys = { "dso",       "dso_bid", "dso_map_start", "dso_map_end",
		                                      "map_pgoff", "symbol",  "symoff" };
	const struct sample *sample = view->sample;
	const struct task_view *task = view->event->task;
	struct pickle *pickle = view->pickle;

	pickle__op(pickle, PICKLE_MARK);
	put_event_items(view);
	pickle__constant(pickle, "sample");
	put_fields_dict(view);
	pickle__constant(pickle, "raw_buf");
	pickle__bytes(pickle, sample->raw, sample->raw_size);
	pickle__constant_item(pickle, "comm", task->comm);
	put_location_items(view, &ip_keys, resolver__sample_frame(view->worker->resolver, task, sample), sample->ip);
	pickle__constant(pickle, "callchain");
	put_call_chain(view);
	put_branches_item(view, "brstack", put_branch_items);
	put_branches_item(view, "brstacksym", put_named_branch_items);
	put_registers_item(view, "iregs", &sample->interrupt_regs);
	put_registers_item(view, "uregs", &sample->user_regs);
	pickle__op(pickle, PICKLE_DICT);
}

/* Zero when the binary is missing or the instruction is not understood. */
static size_t instruction_length(const struct elf_file *image, u64 offset)
{
	const u16 machine = image && offset < image->size ? image->header.e_machine : EM_NONE;

	if (machine == EM_AARCH64)
		return image->size - offset >= sizeof(u32) ? sizeof(u32) : 0;
	if (machine != EM_X86_64 && machine != EM_386)
		return 0;

	struct cursor code = elf_file__bytes(image, offset, MIN(image->size - offset, (u64)MAX_X86_INSTRUCTION));

	return x86_guess_length(code, machine == EM_X86_64);
}

void put_place(const struct sample_view *view)
{
	struct frame *frame = resolver__sample_frame(view->worker->resolver, view->event->task, view->sample);
	struct pickle *pickle = view->pickle;

	if (pickle__recall(pickle, &frame->offset, 0))
		return;

	const struct elf_file *image = frame->dso && !dso__is_kernel(frame->dso) ? dso__image(frame->dso) : NULL;
	const size_t length = instruction_length(image, frame->offset);

	struct stack_iterator innermost = stack_iterator__at(view->worker->resolver, frame, STACK_INLINES);

	stack_iterator__next(&innermost);
	pickle__op(pickle, PICKLE_MARK);
	if (image && length)
		pickle__bytes(pickle, image->bytes + frame->offset, length);
	else
		pickle__op(pickle, PICKLE_NONE);
	if (innermost.file)
		pickle__constant(pickle, innermost.file);
	else
		pickle__op(pickle, PICKLE_NONE);
	pickle__unsigned(pickle, innermost.line);
	pickle__op(pickle, PICKLE_TUPLE);
	pickle__remember(pickle, &frame->offset, 0);
}
