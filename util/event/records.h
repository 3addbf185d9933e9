/* The layout of each record that perf reads or writes, samples aside (see sample.h). */
#pragma once

#include <linux/perf_event.h>

#include "util/base/build-id.h"
#include "util/base/outbuf.h"

/* Types from 64 up are written by perf rather than the kernel. Type 22 is newer than some system headers. */
enum {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_USER_TYPES = 64,
	RECORD_HEADER_ATTR = 64,
	RECORD_HEADER_EVENT_TYPE = 65,
	RECORD_HEADER_TRACING_DATA = 66,
	RECORD_HEADER_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_AUXTRACE_ERROR = 72,
	RECORD_THREAD_MAP = 73,
	RECORD_CPU_MAP = 74,
	RECORD_STAT_CONFIG = 75,
	RECORD_STAT = 76,
	RECORD_STAT_ROUND = 77,
	RECORD_EVENT_UPDATE = 78,
	RECORD_TIME_CONV = 79,
	RECORD_HEADER_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_FINISHED_INIT = 82,
	RECORD_COMPRESSED2 = 83,
	RECORD_BPF_METADATA = 84,
	RECORD_SCHEDSTAT_CPU = 85,
	RECORD_SCHEDSTAT_DOMAIN = 86,
	RECORD_TYPE_COUNT,
};

#define RECORD_MAX_SIZE 65528
#define RECORD_MISC_BUILD_ID_SIZE (1 << 15)
#define EVENT_UPDATE_NAME 2

/* perf_event_header, but valid at any address. */
struct record {
	u32 type;
	u16 misc;
	u16 size;
} PACKED;

struct mmap_record {
	struct record header;
	u32 pid, tid;
	u64 start, length, pgoff;
	char path[];
} PACKED;

struct mmap2_record {
	struct record header;
	u32 pid, tid;
	u64 start, length, pgoff;
	union {
		struct {
			u32 major, minor;
			u64 inode, inode_generation;
		} PACKED;
		struct { /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
			u8 build_id_size, reserved[3];
			u8 build_id[BUILD_ID_MAX_SIZE];
		} PACKED;
	};
	u32 prot, flags;
	char path[];
} PACKED;

struct comm_record {
	struct record header;
	u32 pid, tid;
	char comm[];
} PACKED;

/* FORK and EXIT */
struct task_record {
	struct record header;
	u32 pid, ppid, tid, ptid;
	u64 time;
} PACKED;

struct lost_record {
	struct record header;
	u64 id, lost;
} PACKED;

struct lost_samples_record {
	struct record header;
	u64 lost;
} PACKED;

struct throttle_record {
	struct record header;
	u64 time, id, stream_id;
} PACKED;

struct switch_cpu_wide_record {
	struct record header;
	u32 other_pid, other_tid;
} PACKED;

struct namespaces_record {
	struct record header;
	u32 pid, tid;
	u64 count;
	struct {
		u64 device, inode;
	} PACKED links[];
} PACKED;

struct ksymbol_record {
	struct record header;
	u64 start;
	u32 length;
	u16 type, flags;
	char name[];
} PACKED;

struct cgroup_record {
	struct record header;
	u64 id;
	char path[];
} PACKED;

struct deferred_callchain_record {
	struct record header;
	u64 cookie, count;
	u64 ips[];
} PACKED;

struct build_id_record {
	struct record header;
	s32 pid;
	u8 bytes[BUILD_ID_MAX_SIZE];
	u8 size, reserved[3]; /* with RECORD_MISC_BUILD_ID_SIZE */
	char path[];
} PACKED;

struct id_index_entry {
	u64 id, ring, cpu, tid;
};

/*
 * Ours: follows the padded path of an MMAP2 record that has no build id, where upstream does not look. An inode does
 * not say which contents a file had, and this does, in every recording that holds the record.
 */
struct contents_note {
	char magic[8];
	u8 id[BUILD_ID_MAX_SIZE];
	u8 id_size, id_is_checksum, reserved[2];
};

#define CONTENTS_NOTE_MAGIC "PERFCID1"

/* MMAP and MMAP2 in one form. */
struct mapping {
	u32 pid, tid;
	u64 start, length, pgoff;
	u32 major, minor;
	u64 inode, inode_generation;
	struct build_id build_id;
	struct build_id contents_id; /* from a contents note */
	bool contents_id_is_checksum;
	u32 prot, flags;
	u8 cpumode;
	const char *path;
};

/* Whether it maps anonymous memory, or a nameless file that is not known to be a binary. */
bool mapping__is_fileless(const struct mapping *mapping);

static inline u8 record__cpumode(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static inline bool cpumode_is_kernel(u8 cpumode)
{
	return cpumode == PERF_RECORD_MISC_KERNEL || cpumode == PERF_RECORD_MISC_GUEST_KERNEL;
}

/* "MMAP" and so on, or NULL for a type that we do not know. */
const char *record_type_name(u32 type);

/* Whether the fixed fields fit, and a string after them ends inside the record. Check before using a struct above. */
bool record__is_well_formed(const struct record *record);

/* Swaps the fixed fields after the header. Returns their size, counting the header. */
size_t record__swap_fields(struct record *record);

void record__read_mapping(const struct record *record, struct mapping *mapping);

/* Appends nothing for a mapping without a contents id. */
void mapping__put_contents_note(const struct mapping *mapping, struct outbuf *out);

static inline bool record__is_switch(const struct record *record)
{
	return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

/* Building records: begin, append the body, end. The header's place in `out` is the handle. */
size_t record__begin(struct outbuf *out, u32 type, u16 misc);
void record__put_string(struct outbuf *out, size_t start, const char *text); /* padded to 8 bytes */
void record__end(struct outbuf *out, size_t start);
