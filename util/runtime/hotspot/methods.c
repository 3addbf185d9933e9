/* A Java method's name, file and lines. */
#include "util/runtime/hotspot/jvm.h"

#define HAS_LINE_TABLE 1
#define LONG_LINE_ENTRY 0xff
#define LARGEST_LINE_TABLE (256 * KIB)

typedef VEC(struct java_line) java_line_vec;

static bool put_symbol(struct jvm *jvm, u64 symbol, struct outbuf *out)
{
	const size_t length = (u16)jvm__field(jvm, symbol, &jvm->layout.symbol_length);
	char *text = outbuf__reserve(out, length);

	if (!length || !process_memory__read(&jvm->memory, symbol + jvm->layout.symbol_body.place, text, length) ||
	    memchr(text, 0, length))
		return false;
	out->size += length;
	return true;
}

static s32 take_signed(const struct jvm *jvm, struct cursor *stream)
{
	const u32 number = jvm__take_number(jvm, stream);

	return (s32)(number >> 1 ^ -(number & 1));
}

/* It follows the bytecode. Each entry has the distances from the last, in one byte if they fit. */
static void read_lines(struct jvm *jvm, const struct java_method *method, u64 constant, java_line_vec *lines)
{
	const struct vm_layout *layout = &jvm->layout;
	const u64 start = method->bytecode + method->bytecode_size;
	const u64 size = MIN(constant + jvm__field(jvm, constant, &layout->constant_words) * sizeof(u64) - start,
	                     LARGEST_LINE_TABLE);
	const struct vm_field *flags =
		layout->constant_flags.is_found ? &layout->constant_flags : &layout->constant_old_flags;
	auto_free u8 *bytes = xmalloc(size + 1);
	struct java_line line = { 0 };

	if (!(jvm__field(jvm, constant, flags) & HAS_LINE_TABLE) ||
	    !process_memory__read(&jvm->memory, start, bytes, size))
		return;

	struct cursor stream = cursor__over(bytes, size, false);

	for (u8 entry; (entry = cursor__u8(&stream));) {
		line.start += entry == LONG_LINE_ENTRY ? (u32)take_signed(jvm, &stream) : entry >> 3;
		line.number += entry == LONG_LINE_ENTRY ? (u32)take_signed(jvm, &stream) : entry & 7U;
		if (line.number && line.number <= UINT16_MAX)
			vec_push(lines, line);
	}
}

/* Turns "a/b/C" into "a.b.C.", and leaves the package's folder in `file`. A hidden class's name ends in an address. */
static void name_class(struct outbuf *name, struct outbuf *file)
{
	const char *text = outbuf__string(name), *address = strstr(text, "+0x"), *slash = strrchr(text, '/');

	outbuf__put(file, text, slash ? (size_t)(slash + 1 - text) : 0);
	name->size = address ? (size_t)(address - text) : name->size;
	for (size_t i = 0; i < name->size; i++)
		name->data[i] = (char)(name->data[i] == '/' ? '.' : name->data[i]);
	outbuf__putc(name, '.');
}

static struct java_method *read_method(struct jvm *jvm, u64 address)
{
	const struct vm_layout *layout = &jvm->layout;
	struct java_method method = { .sighting.seen_at = clock_ns(jvm->host->clock) };
	struct vm_sighting *sighting = &method.sighting;
	auto_outbuf struct outbuf name = { 0 }, file = { 0 };
	auto_vec java_line_vec lines = { 0 };
	u32 first = UINT32_MAX, last = 0;

	process_memory__clear(&jvm->memory);

	const u64 constant = vm_sighting__add(sighting, jvm, address + layout->method_constant.place, sizeof(u64));
	const u64 pool = vm_sighting__add(sighting, jvm, constant + layout->constant_pool.place, sizeof(u64));
	const u64 index = vm_sighting__add(sighting, jvm, constant + layout->constant_name.place, sizeof(u16));
	const u64 items = pool + layout->pool_size.place, source = jvm__field(jvm, pool, &layout->pool_source_file);
	const u64 own_name = vm_sighting__add(sighting, jvm, items + index * sizeof(u64), sizeof(u64));
	const u64 holder = vm_sighting__add(sighting, jvm, pool + layout->pool_holder.place, sizeof(u64));
	const u64 class_name = vm_sighting__add(sighting, jvm, holder + layout->class_name.place, sizeof(u64));

	if (index >= jvm__field(jvm, pool, &layout->pool_length) || !put_symbol(jvm, class_name, &name))
		return NULL;

	/* Generated classes differ in the ends of their names, and can get each other's addresses throughout. */
	const u8 tail = (u8)MIN(name.size, sizeof(u64));

	vm_sighting__add(sighting, jvm, class_name + layout->symbol_body.place + name.size - tail, tail);
	name_class(&name, &file);
	if (!put_symbol(jvm, own_name, &name))
		return NULL;
	if (!source ||
	    !put_symbol(jvm, process_memory__number(&jvm->memory, items + source * sizeof(u64), sizeof(u64)), &file))
		file.size = 0;
	method.bytecode = constant + layout->constant_size.place;
	method.bytecode_size = (u16)jvm__field(jvm, constant, &layout->constant_code_size);
	read_lines(jvm, &method, constant, &lines);
	vec_for_each(line, &lines) {
		first = MIN(first, line->number);
		last = MAX(last, line->number);
	}
	method.function =
		dso__add_function(jvm->table.dso, outbuf__string(&name), outbuf__string(&file), last ? first : 0, last);

	struct java_method *kept = jvm__keep(jvm, sizeof(method) + lines.count * sizeof(*method.lines));

	for (*kept = method; kept->line_count < lines.count; kept->line_count++)
		kept->lines[kept->line_count] = lines.items[kept->line_count];
	return kept;
}

static struct java_method *with_doubt(const struct jvm *jvm, struct java_method *method)
{
	method->sighting.not_before =
		MAX(method->sighting.not_before, vm_sighting__doubt_until(&method->sighting, jvm));
	return method;
}

struct java_method *jvm__method(struct jvm *jvm, u64 address, u64 time)
{
	struct java_method *known = hashmap__get(&jvm->methods, address, 0).pointer;

	if (!address || address % sizeof(u64) || (known && time <= known->sighting.seen_at))
		return known;
	if (known && vm_sighting__holds(&known->sighting, jvm, time))
		return with_doubt(jvm, known);

	struct java_method *method = read_method(jvm, address);
	const bool is_contested = known && vm_sighting__is_recent(&known->sighting, time);

	jvm__count_unloaded(jvm);
	if (!method)
		return is_contested ? with_doubt(jvm, known) : NULL;
	method->sighting.not_before = jvm->unloading.noticed_at;
	if (is_contested && method->function != known->function)
		method->sighting.not_before = method->sighting.seen_at;
	return hashmap__slot(&jvm->methods, address, 0)->pointer = method;
}

/* The entries are in no order. */
u64 jvm__frame(const struct jvm *jvm, const struct java_method *method, u64 bytecode_index)
{
	struct java_line best = { 0 };

	for (u32 i = 0; i < method->line_count && bytecode_index < method->bytecode_size; i++) {
		if (method->lines[i].start <= bytecode_index && method->lines[i].start >= best.start)
			best = method->lines[i];
	}
	return address_with_role(jvm->table.address + table_function__slot(method->function, best.number),
	                         (struct frame_role){ 0 });
}

u64 jvm__stub_frame(const struct jvm *jvm, const char *name)
{
	auto_free char *shown = xasprintf("[%s]", name);

	return address_with_role(jvm->table.address + dso__add_function(jvm->table.dso, shown, "", 0, 0)->symbol.start,
	                         (struct frame_role){ .is_stub = true });
}
