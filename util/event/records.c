#include "util/event/records.h"

#include "util/base/text.h"

#include <sys/mman.h>

/* `fields` gives the width in bytes of each fixed field; an 's' ends it when a string follows. */
static const struct {
	const char *name, *fields;
} record_types[RECORD_TYPE_COUNT] = {
	[PERF_RECORD_MMAP] = { "MMAP", "44888s" },
	[PERF_RECORD_LOST] = { "LOST", "88" },
	[PERF_RECORD_COMM] = { "COMM", "44s" },
	[PERF_RECORD_EXIT] = { "EXIT", "44448" },
	[PERF_RECORD_THROTTLE] = { "THROTTLE", "888" },
	[PERF_RECORD_UNTHROTTLE] = { "UNTHROTTLE", "888" },
	[PERF_RECORD_FORK] = { "FORK", "44448" },
	[PERF_RECORD_READ] = { "READ", "448" },
	[PERF_RECORD_SAMPLE] = { "SAMPLE", "" },
	[PERF_RECORD_MMAP2] = { "MMAP2", "44888448844s" },
	[PERF_RECORD_AUX] = { "AUX", "888" },
	[PERF_RECORD_ITRACE_START] = { "ITRACE_START", "44" },
	[PERF_RECORD_LOST_SAMPLES] = { "LOST_SAMPLES", "8" },
	[PERF_RECORD_SWITCH] = { "SWITCH", "" },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { "SWITCH_CPU_WIDE", "44" },
	[PERF_RECORD_NAMESPACES] = { "NAMESPACES", "448" },
	[PERF_RECORD_KSYMBOL] = { "KSYMBOL", "8422s" },
	[PERF_RECORD_BPF_EVENT] = { "BPF_EVENT", "224" },
	[PERF_RECORD_CGROUP] = { "CGROUP", "8s" },
	[PERF_RECORD_TEXT_POKE] = { "TEXT_POKE", "822" },
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = { "AUX_OUTPUT_HW_ID", "8" },
	[RECORD_CALLCHAIN_DEFERRED] = { "CALLCHAIN_DEFERRED", "88" },
	[RECORD_HEADER_ATTR] = { "ATTR", "" },
	[RECORD_HEADER_EVENT_TYPE] = { "EVENT_TYPE", "8" },
	[RECORD_HEADER_TRACING_DATA] = { "TRACING_DATA", "4" },
	[RECORD_HEADER_BUILD_ID] = { "BUILD_ID", "4" },
	[RECORD_FINISHED_ROUND] = { "FINISHED_ROUND", "" },
	[RECORD_ID_INDEX] = { "ID_INDEX", "8" },
	[RECORD_AUXTRACE_INFO] = { "AUXTRACE_INFO", "44" },
	[RECORD_AUXTRACE] = { "AUXTRACE", "8884444" },
	[RECORD_AUXTRACE_ERROR] = { "AUXTRACE_ERROR", "" },
	[RECORD_THREAD_MAP] = { "THREAD_MAP", "8" },
	[RECORD_CPU_MAP] = { "CPU_MAP", "" },
	[RECORD_STAT_CONFIG] = { "STAT_CONFIG", "8" },
	[RECORD_STAT] = { "STAT", "844888" },
	[RECORD_STAT_ROUND] = { "STAT_ROUND", "88" },
	[RECORD_EVENT_UPDATE] = { "EVENT_UPDATE", "88" },
	[RECORD_TIME_CONV] = { "TIME_CONV", "888" },
	[RECORD_HEADER_FEATURE] = { "FEATURE", "8" },
	[RECORD_COMPRESSED] = { "COMPRESSED", "" },
	[RECORD_FINISHED_INIT] = { "FINISHED_INIT", "" },
	[RECORD_COMPRESSED2] = { "COMPRESSED2", "8" },
	[RECORD_BPF_METADATA] = { "BPF_METADATA", "" },
	[RECORD_SCHEDSTAT_CPU] = { "SCHEDSTAT_CPU", "" },
	[RECORD_SCHEDSTAT_DOMAIN] = { "SCHEDSTAT_DOMAIN", "" },
};

const char *record_type_name(u32 type)
{
	return type < RECORD_TYPE_COUNT ? record_types[type].name : NULL;
}

static const char *fields_of(const struct record *record)
{
	if (record->type == PERF_RECORD_MMAP2 && (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
		return "44888"
		       "111111111111111111111111"
		       "44s";
	return record_type_name(record->type) ? record_types[record->type].fields : "";
}

static bool counted_array_fits(const struct record *record, size_t fixed)
{
	const size_t left = record->size - fixed;

	if (record->type == PERF_RECORD_NAMESPACES)
		return ((const struct namespaces_record *)record)->count <= left / (2 * sizeof(u64));
	if (record->type == RECORD_CALLCHAIN_DEFERRED)
		return ((const struct deferred_callchain_record *)record)->count <= left / sizeof(u64);
	return true;
}

bool record__is_well_formed(const struct record *record)
{
	size_t fixed = sizeof(*record);

	for (const char *field = fields_of(record); *field; field++) {
		if (*field == 's')
			return fixed < record->size && memchr((const char *)record + fixed, 0, record->size - fixed);
		fixed += (size_t)(*field - '0');
	}
	return fixed <= record->size && counted_array_fits(record, fixed);
}

size_t record__swap_fields(struct record *record)
{
	u8 *bytes = (u8 *)record;
	size_t at = sizeof(*record);

	for (const char *field = fields_of(record); *field && *field != 's'; field++) {
		const size_t width = (size_t)(*field - '0');

		if (at + width > record->size)
			break;
		for (size_t low = at, high = at + width - 1; low < high; low++, high--) {
			const u8 byte = bytes[low];

			bytes[low] = bytes[high];
			bytes[high] = byte;
		}
		at += width;
	}
	return at;
}

static void read_contents_note(const struct mmap2_record *record, struct mapping *mapping)
{
	const size_t offset = ALIGN_UP(sizeof(*record) + strlen(record->path) + 1, 8);
	struct contents_note note;

	if (offset + sizeof(note) > record->header.size)
		return;
	memcpy(&note, (const u8 *)record + offset, sizeof(note));
	if (memcmp(note.magic, CONTENTS_NOTE_MAGIC, sizeof(note.magic)) != 0)
		return;
	mapping->contents_id = build_id__from(note.id, MIN((size_t)note.id_size, sizeof(note.id)));
	mapping->contents_id_is_checksum = note.id_is_checksum;
}

void mapping__put_contents_note(const struct mapping *mapping, struct outbuf *out)
{
	struct contents_note note = { .id_size = mapping->contents_id.size,
		                      .id_is_checksum = mapping->contents_id_is_checksum };

	memcpy(note.magic, CONTENTS_NOTE_MAGIC, sizeof(note.magic));
	memcpy(note.id, mapping->contents_id.bytes, sizeof(note.id));
	if (note.id_size)
		outbuf__put(out, &note, sizeof(note));
}

bool mapping__is_fileless(const struct mapping *mapping)
{
	const char *path = mapping->path;

	return !mapping->build_id.size && (!strcmp(path, "//anon") || starts_with(path, "[anon") ||
	                                   starts_with(path, "/dev/zero") || ends_with(path, " (deleted)"));
}

void record__read_mapping(const struct record *record, struct mapping *mapping)
{
	const struct mmap_record *mmap = (const void *)record;
	const struct mmap2_record *mmap2 = (const void *)record;

	*mapping = (struct mapping){
		.pid = mmap->pid,
		.tid = mmap->tid,
		.start = mmap->start,
		.length = mmap->length,
		.pgoff = mmap->pgoff,
		.prot = record->misc & PERF_RECORD_MISC_MMAP_DATA ? PROT_READ : PROT_READ | PROT_EXEC,
		.cpumode = record__cpumode(record),
		.path = mmap->path,
	};
	if (record->type != PERF_RECORD_MMAP2)
		return;
	mapping->prot = mmap2->prot;
	mapping->flags = mmap2->flags;
	mapping->path = mmap2->path;
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		mapping->build_id = build_id__from(mmap2->build_id, mmap2->build_id_size);
	} else {
		mapping->major = mmap2->major;
		mapping->minor = mmap2->minor;
		mapping->inode = mmap2->inode;
		mapping->inode_generation = mmap2->inode_generation;
		read_contents_note(mmap2, mapping);
	}
}

size_t record__begin(struct outbuf *out, u32 type, u16 misc)
{
	const struct record header = { .type = type, .misc = misc };

	outbuf__put(out, &header, sizeof(header));
	return out->size - sizeof(header);
}

void record__put_string(struct outbuf *out, size_t start, const char *text)
{
	outbuf__puts(out, text);
	outbuf__fill(out, 0, (s64)(8 - (out->size - start) % 8));
}

void record__end(struct outbuf *out, size_t start)
{
	((struct record *)(out->data + start))->size = (u16)(out->size - start);
}
