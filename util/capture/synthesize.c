#include "util/capture/synthesize.h"

#include <fts.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/capture/mapped-file.h"
#include "util/capture/moved-code.h"
#include "util/event/sample.h"
#include "util/sys/id-set.h"
#include "util/sys/procfs.h"

#define DELETED_SUFFIX " (deleted)"

static void end_record(const struct synthesizer *synthesizer, size_t start)
{
	outbuf__fill(synthesizer->out, 0, synthesizer->layout->trailer_size);
	record__end(synthesizer->out, start);
}

void synthesizer__free(struct synthesizer *synthesizer)
{
	hashmap_for_each(entry, &synthesizer->file_ids)
		free(entry->value.pointer);
	hashmap__free(&synthesizer->file_ids);
}

void synthesize_id_index(const struct synthesizer *synthesizer, const struct capture *capture)
{
	const size_t per_record = (RECORD_MAX_SIZE - 2 * sizeof(u64)) / sizeof(struct id_index_entry);

	for (size_t first = 0; first < capture->events.count; first += per_record) {
		const size_t start = record__begin(synthesizer->out, RECORD_ID_INDEX, 0);
		const size_t count = MIN(per_record, capture->events.count - first);

		outbuf__put_u64(synthesizer->out, count);
		for (const struct open_event *event = capture->events.items + first;
		     event < capture->events.items + first + count; event++)
			outbuf__put(synthesizer->out,
			            &(struct id_index_entry){ event->id, (u64)event->cpu, (u64)event->cpu,
			                                      (u64)event->tid },
			            sizeof(struct id_index_entry));
		record__end(synthesizer->out, start);
	}
}

/* A cgroup's id is the inode number of its folder. */
void synthesize_cgroups(const struct synthesizer *synthesizer)
{
	auto_free char *root = cgroup_root();
	FTS *walk = root ? fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL)
	                 : NULL;
	struct stat status;

	if (!walk) {
		pr_warning("no cgroup file system is mounted, so the cgroups that exist already will have no names.");
		return;
	}
	for (const FTSENT *entry; (entry = fts_read(walk));) {
		if (entry->fts_info != FTS_D || stat(entry->fts_path, &status))
			continue;

		const size_t start = record__begin(synthesizer->out, PERF_RECORD_CGROUP, 0);

		outbuf__put_u64(synthesizer->out, status.st_ino);
		record__put_string(synthesizer->out, start, entry->fts_level ? entry->fts_path + strlen(root) : "/");
		end_record(synthesizer, start);
	}
	fts_close(walk);
}

static void synthesize_namespaces(const struct synthesizer *synthesizer, pid_t pid, pid_t tid)
{
	static const char *const names[NR_NAMESPACES] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	const size_t start = record__begin(synthesizer->out, PERF_RECORD_NAMESPACES, 0);

	outbuf__put_u32(synthesizer->out, (u32)pid);
	outbuf__put_u32(synthesizer->out, (u32)tid);
	outbuf__put_u64(synthesizer->out, ARRAY_SIZE(names));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		auto_free char *path = xasprintf("/proc/%d/ns/%s", tid, names[i]);
		struct stat status = { 0 };

		stat(path, &status);
		outbuf__put_u64(synthesizer->out, status.st_dev);
		outbuf__put_u64(synthesizer->out, status.st_ino);
	}
	end_record(synthesizer, start);
}

void synthesize_comm(const struct synthesizer *synthesizer, pid_t pid, pid_t tid, const char *comm)
{
	const size_t start = record__begin(synthesizer->out, PERF_RECORD_COMM, 0);

	outbuf__put_u32(synthesizer->out, (u32)pid);
	outbuf__put_u32(synthesizer->out, (u32)tid);
	record__put_string(synthesizer->out, start, comm);
	end_record(synthesizer, start);
	if (synthesizer->namespaces)
		synthesize_namespaces(synthesizer, pid, tid);
}

/* Without a build id the kernel's maps need no MMAP2, which upstream's 'perf lock' does not read. */
static void synthesize_plain_mapping(const struct synthesizer *synthesizer, const struct mapping *mapping)
{
	const size_t start = record__begin(synthesizer->out, PERF_RECORD_MMAP, mapping->cpumode);

	outbuf__put_u32(synthesizer->out, mapping->pid);
	outbuf__put_u32(synthesizer->out, mapping->tid);
	outbuf__put_u64(synthesizer->out, mapping->start);
	outbuf__put_u64(synthesizer->out, mapping->length);
	outbuf__put_u64(synthesizer->out, mapping->pgoff);
	record__put_string(synthesizer->out, start, mapping->path);
	end_record(synthesizer, start);
}

void synthesize_mapping(const struct synthesizer *synthesizer, const struct mapping *mapping)
{
	if (synthesizer->inodes_only && mapping->cpumode == PERF_RECORD_MISC_KERNEL) {
		synthesize_plain_mapping(synthesizer, mapping);
		return;
	}

	const bool has_id = mapping->build_id.size && !synthesizer->inodes_only;
	const u16 misc = mapping->cpumode | (has_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0) |
	                 (mapping->prot & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA);
	const size_t start = record__begin(synthesizer->out, PERF_RECORD_MMAP2, misc);
	struct mmap2_record record = {
		.pid = mapping->pid,
		.tid = mapping->tid,
		.start = mapping->start,
		.length = mapping->length,
		.pgoff = mapping->pgoff,
		.prot = mapping->prot,
		.flags = mapping->flags,
	};

	if (has_id) {
		record.build_id_size = mapping->build_id.size;
		memcpy(record.build_id, mapping->build_id.bytes, sizeof(record.build_id));
	} else {
		record.major = mapping->major;
		record.minor = mapping->minor;
		record.inode = mapping->inode;
		record.inode_generation = mapping->inode_generation;
	}
	outbuf__put(synthesizer->out, (const u8 *)&record + sizeof(record.header),
	            sizeof(record) - sizeof(record.header));
	record__put_string(synthesizer->out, start, mapping->path);
	mapping__put_contents_note(mapping, synthesizer->out);
	end_record(synthesizer, start);
}

void synthesize_ksymbol(const struct synthesizer *synthesizer, u64 address, u32 length, const char *name)
{
	const size_t start = record__begin(synthesizer->out, PERF_RECORD_KSYMBOL, 0);
	const u16 type_and_flags[2] = { PERF_RECORD_KSYMBOL_TYPE_BPF, 0 };

	outbuf__put_u64(synthesizer->out, address);
	outbuf__put_u32(synthesizer->out, length);
	outbuf__put(synthesizer->out, type_and_flags, sizeof(type_and_flags));
	record__put_string(synthesizer->out, start, name);
	end_record(synthesizer, start);
}

void synthesize_lost_samples(struct outbuf *out, const struct open_event *event, u64 lost)
{
	const size_t start = record__begin(out, PERF_RECORD_LOST_SAMPLES, 0);

	outbuf__put_u64(out, lost);
	sample__put_trailer(&(struct sample){ .id = event->id }, event->evsel, out);
	record__end(out, start);
}

void synthesize_user_sample(const struct evsel *evsel, const struct sample *sample, struct outbuf *out)
{
	const u64 type = evsel->attr.sample_type, size = sample->stack_size / 8 * 8;
	const u64 fields[][2] = {
		{ PERF_SAMPLE_IDENTIFIER, evsel->ids.items[0] },
		{ PERF_SAMPLE_IP, sample->ip },
		{ PERF_SAMPLE_TID, load_u64((const s32[]){ sample->pid, sample->tid }) },
		{ PERF_SAMPLE_TIME, sample->time },
		{ PERF_SAMPLE_CPU, load_u64((const s32[]){ sample->cpu, 0 }) },
		{ PERF_SAMPLE_PERIOD, sample->period },
		{ PERF_SAMPLE_CALLCHAIN, 2 + sample->chain_length },
		{ PERF_SAMPLE_CALLCHAIN, (u64)PERF_CONTEXT_USER },
		{ PERF_SAMPLE_CALLCHAIN, sample->ip },
	};
	const size_t start = record__begin(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (type & fields[i][0])
			outbuf__put_u64(out, fields[i][1]);
	}
	if (type & PERF_SAMPLE_CALLCHAIN)
		outbuf__put(out, sample->chain, sample->chain_length * sizeof(u64));
	if (type & PERF_SAMPLE_RAW) {
		outbuf__put_u32(out, ALIGN_UP(sample->raw_size + 4, 8) - 4);
		outbuf__put(out, sample->raw, sample->raw_size);
		outbuf__align(out, start);
	}
	if (type & PERF_SAMPLE_REGS_USER)
		outbuf__put_u64(out, sample->user_regs.abi);
	for (u8 number = 0; sample->user_regs.abi && number < 64; number++) {
		if (evsel->attr.sample_regs_user & BIT(number))
			outbuf__put_u64(out, sample->user_regs.values[number]);
	}
	if (type & PERF_SAMPLE_STACK_USER) {
		outbuf__put_u64(out, size);
		outbuf__put(out, sample->stack, size);
		outbuf__put(out, &size, size ? sizeof(size) : 0);
	}
	record__end(out, start);
}

static void synthesize_thread(const struct synthesizer *synthesizer, pid_t tid, const struct task_status *status)
{
	/* No FORK for the process itself: hotspot would replace its maps with those of its parent. */
	if (tid != status->tgid) {
		const size_t start = record__begin(synthesizer->out, PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC);
		const u32 pid = (u32)status->tgid, ids[] = { pid, pid, (u32)tid, pid };

		outbuf__put(synthesizer->out, ids, sizeof(ids));
		outbuf__put_u64(synthesizer->out, 0);
		end_record(synthesizer, start);
	}
	synthesize_comm(synthesizer, status->tgid, tid, status->comm);
}

static struct build_id id_of_file(struct synthesizer *synthesizer, const struct mapping *mapping)
{
	const u64 device = (u64)mapping->major << 32 | mapping->minor;
	struct build_id *id = hashmap__get(&synthesizer->file_ids, device, mapping->inode).pointer;

	if (!id) {
		auto_close const int fd = open_mapped_file(mapping, -1);

		id = xcalloc(1, sizeof(*id));
		if (fd >= 0)
			*id = build_id_of_fd(fd);
		hashmap__slot(&synthesizer->file_ids, device, mapping->inode)->pointer = id;
	}
	return *id;
}

static void synthesize_map(struct synthesizer *synthesizer, pid_t pid, const struct proc_map *map)
{
	auto_free char *path = xstrdup(*map->path ? map->path : "//anon");
	struct mapping mapping = {
		.pid = (u32)pid,
		.tid = (u32)pid,
		.start = map->start,
		.length = map->end - map->start,
		.pgoff = map->offset,
		.major = map->major,
		.minor = map->minor,
		.inode = map->inode,
		.prot = (u32)map->prot,
		.flags = map->shared ? MAP_SHARED : MAP_PRIVATE,
		.cpumode = PERF_RECORD_MISC_USER,
		.path = path,
	};

	if (map->inode && *path == '/' && !synthesizer->inodes_only)
		mapping.build_id = id_of_file(synthesizer, &mapping);

	/* With an id, the old name cannot be taken for whatever has replaced the file. */
	if (mapping.build_id.size && ends_with(path, DELETED_SUFFIX))
		path[strlen(path) - strlen(DELETED_SUFFIX)] = '\0';
	synthesize_mapping(synthesizer, &mapping);

	struct mapping moved;
	auto_free char *moved_from =
		mapping__may_hold_moved_code(&mapping) ? mapping__find_moved_code(&mapping, &moved) : NULL;

	if (!moved_from)
		return;
	if (!synthesizer->inodes_only)
		moved.build_id = id_of_file(synthesizer, &moved);
	synthesize_mapping(synthesizer, &moved);
}

static void synthesize_process(struct synthesizer *synthesizer, pid_t pid, const int_vec *only_tids)
{
	struct task_status status;
	int_vec tids = { 0 };
	auto_free char *maps = NULL;

	if (!procfs__status(pid, &status))
		return;
	synthesize_thread(synthesizer, pid, &status);
	procfs__threads(pid, &tids);
	vec_for_each(tid, &tids) {
		if (*tid != pid && (!only_tids || id_set__contains(only_tids, *tid)) && procfs__status(*tid, &status))
			synthesize_thread(synthesizer, *tid, &status);

		/* A leader that has exited before its threads shows no maps. */
		if (!synthesizer->no_maps && (!maps || !*maps)) {
			free(maps);
			maps = read_filef(NULL, "/proc/%d/task/%d/maps", pid, *tid);
		}
	}
	vec_free(&tids);

	struct proc_map map;
	char *rest = maps;

	for (const char *line; (line = next_line(&rest));) {
		if (procfs__parse_map(line, &map) && (synthesizer->data_maps || (map.prot & PROT_EXEC)))
			synthesize_map(synthesizer, pid, &map);
	}
}

void synthesize_tasks(struct synthesizer *synthesizer, const struct target *target)
{
	struct task_status status;
	int_vec pids = { 0 };

	if (target->kind == TARGET_CPUS)
		procfs__processes(&pids);
	vec_for_each(id, &target->ids) {
		if (procfs__status(*id, &status))
			id_set__add(&pids, status.tgid);
	}
	vec_for_each(pid, &pids)
		synthesize_process(synthesizer, *pid, target->kind == TARGET_THREADS ? &target->ids : NULL);
	vec_free(&pids);
}
