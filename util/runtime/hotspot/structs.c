/* Reads the tables in which HotSpot describes its own structures, and its options. */
#include <sys/uio.h>

#include "util/runtime/hotspot/jvm.h"

#define MOST_ENTRIES 4096
#define LONGEST_NAME 64

/* The same in every 64-bit HotSpot. */
struct vm_struct_entry {
	u64 type, field, field_type;
	u32 is_static;
	u64 offset, address;
};

struct vm_type_entry {
	u64 type, parent;
	u32 is_oop, is_integer, is_unsigned;
	u64 size;
};

struct vm_counters {
	u32 unused[6];
	u32 first, count;
};

struct vm_counter {
	u32 size, name, unused[2], value; /* the name and the value by their offsets */
};

static const struct wanted_field {
	const char *type, *field;
	size_t offset;
	u32 first_version, last_version;
} wanted_fields[] = {
#define DESCRIBE_FIELD(name, type, field, first, last) { type, field, offsetof(struct vm_layout, name), first, last },
	VM_FIELDS(DESCRIBE_FIELD)
};

static struct vm_field *field_of(struct jvm *jvm, const struct wanted_field *wanted)
{
	return (struct vm_field *)((char *)&jvm->layout + wanted->offset);
}

/* Gives it the width of its C++ type. Those that do not say are flags, of which the first byte serves. */
static struct vm_field typed_field(u64 place, const char *type)
{
	static const struct {
		const char *name;
		u8 size;
		bool is_signed;
	} numbers[] = { { "int", 4, true }, { "int16_t", 2, true }, { "u2", 2, false },
		        { "u4", 4, false }, { "bool", 1, false },   { "JVMFlag::Flags", 1, false } };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (!strcmp(type, numbers[i].name))
			return (struct vm_field){ place, numbers[i].size, numbers[i].is_signed, true };
	}
	return (struct vm_field){ place, sizeof(u64), false, true };
}

static void take_entry(struct jvm *jvm, const struct vm_struct_entry *entry)
{
	char type[LONGEST_NAME], field[LONGEST_NAME] = "", field_type[LONGEST_NAME];

	process_memory__string(&jvm->memory, entry->type, type, sizeof(type));
	for (const struct wanted_field *wanted = wanted_fields; wanted < wanted_fields + ARRAY_SIZE(wanted_fields);
	     wanted++) {
		if (strcmp(type, wanted->type) != 0)
			continue;
		if (entry->field && !*field)
			process_memory__string(&jvm->memory, entry->field, field, sizeof(field));
		if (strcmp(field, wanted->field) != 0)
			continue;
		process_memory__string(&jvm->memory, entry->field_type, field_type, sizeof(field_type));
		*field_of(jvm, wanted) = typed_field(entry->is_static ? entry->address : entry->offset, field_type);
	}
}

static void read_tables(struct jvm *jvm)
{
	const u64 structs = process_memory__number(&jvm->memory, jvm->structs, sizeof(u64));
	const u64 types = process_memory__number(&jvm->memory, jvm->types, sizeof(u64));
	struct vm_struct_entry entry;
	struct vm_type_entry type;

	for (u64 i = 0;
	     i < MOST_ENTRIES &&
	     process_memory__read(&jvm->memory, structs + i * sizeof(entry), &entry, sizeof(entry)) && entry.type;
	     i++)
		take_entry(jvm, &entry);
	for (u64 i = 0; i < MOST_ENTRIES &&
	                process_memory__read(&jvm->memory, types + i * sizeof(type), &type, sizeof(type)) && type.type;
	     i++)
		take_entry(jvm, &(struct vm_struct_entry){ .type = type.type, .offset = type.size });
}

int jvm__read_layout(struct jvm *jvm, struct error *err)
{
	process_memory__clear(&jvm->memory);
	read_tables(jvm);
	jvm->version = jvm->layout.version.is_found ? (u32)jvm__field(jvm, 0, &jvm->layout.version) : 0;
	if (!jvm->version)
		return error__set(err, "it does not say which version it is");

	/* Most versions in between change something that the tables do not tell. */
	if (jvm->version != 17 && jvm->version != 21 && jvm->version != 25)
		return error__set(err, "it is HotSpot %u. perf knows 17, 21 and 25", jvm->version);
	for (const struct wanted_field *wanted = wanted_fields; wanted < wanted_fields + ARRAY_SIZE(wanted_fields);
	     wanted++) {
		if (!field_of(jvm, wanted)->is_found && jvm->version >= wanted->first_version &&
		    jvm->version <= wanted->last_version)
			return error__set(err, "this build of HotSpot %u does not describe %s::%s", jvm->version,
			                  wanted->type, wanted->field);
	}
	return 0;
}

/* The address of a value that jstat shows. Zero if there is none, as with -XX:-UsePerfData. */
static u64 find_counter(struct jvm *jvm, const char *name)
{
	const u64 start = jvm->layout.counters.is_found ? jvm__field(jvm, 0, &jvm->layout.counters) : 0;
	struct vm_counters head;
	struct vm_counter counter;
	char found[LONGEST_NAME];

	if (!start || !process_memory__read(&jvm->memory, start, &head, sizeof(head)))
		return 0;
	for (u64 i = 0, at = start + head.first; i < MIN(head.count, (u32)MOST_ENTRIES) &&
	                                         process_memory__read(&jvm->memory, at, &counter, sizeof(counter));
	     i++, at += counter.size) {
		process_memory__string(&jvm->memory, at + counter.name, found, sizeof(found));
		if (!strcmp(found, name))
			return at + counter.value;
	}
	return 0;
}

bool jvm__read_code_cache(struct jvm *jvm)
{
	const struct vm_layout *layout = &jvm->layout;

	process_memory__clear(&jvm->memory);

	const u64 heaps = jvm__field(jvm, 0, &layout->heaps), queue = jvm__field(jvm, 0, &layout->interpreter);
	const u64 count = jvm__field(jvm, heaps, &layout->array_length),
		  items = jvm__field(jvm, heaps, &layout->array_data);

	for (u64 i = 0; i < MIN(count, (u64)MOST_CODE_HEAPS); i++) {
		const u64 heap = process_memory__number(&jvm->memory, items + i * sizeof(u64), sizeof(u64));

		jvm->heaps[i] = (struct code_heap){
			.low = jvm__field(jvm, heap + layout->heap_memory.place, &layout->space_low),
			.high = jvm__field(jvm, heap + layout->heap_memory.place, &layout->space_high),
			.segments = jvm__field(jvm, heap + layout->heap_segments.place, &layout->space_low),
			.shift = jvm__field(jvm, heap, &layout->heap_shift) % 16,
		};
	}
	jvm->code_low = jvm__field(jvm, 0, &layout->code_low);
	jvm->code_high = jvm__field(jvm, 0, &layout->code_high);
	jvm->interpreter = jvm__field(jvm, queue, &layout->queue_start);
	jvm->interpreter_size = jvm__field(jvm, queue, &layout->queue_size);
	jvm->call_stub_return = jvm__field(jvm, 0, &layout->call_stub_return);
	jvm->unloading.counter = find_counter(jvm, "java.cls.unloadedClasses");
	jvm__count_unloaded(jvm);

	/* The interpreter gives back the room that it does not need, as the last step of its making. */
	return jvm->interpreter && jvm->call_stub_return && jvm->code_low &&
	       jvm->interpreter_size == jvm__field(jvm, queue, &layout->queue_end);
}

bool jvm__set_option(struct jvm *jvm, const char *name)
{
	const struct vm_layout *layout = &jvm->layout;
	const u64 flags = jvm__field(jvm, 0, &layout->flags), count = jvm__field(jvm, 0, &layout->flag_count);
	const u8 origin_mask = 0xf;
	char found[LONGEST_NAME];
	bool on = true;

	for (u64 i = 0; i < MIN(count, (u64)MOST_ENTRIES); i++) {
		const u64 flag = flags + i * layout->flag_size.place;

		process_memory__string(&jvm->memory, jvm__field(jvm, flag, &layout->flag_name), found, sizeof(found));
		if (strcmp(found, name) != 0)
			continue;

		const struct iovec value = { (void *)(uintptr_t)jvm__field(jvm, flag, &layout->flag_value),
			                     sizeof(on) };

		return (jvm__field(jvm, flag, &layout->flag_origin) & origin_mask) ||
		       process_vm_writev(jvm->memory.pid, &(struct iovec){ &on, sizeof(on) }, 1, &value, 1, 0) > 0;
	}
	return false;
}
