#include "util/sys/procfs.h"

#include <mntent.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/sys/id-set.h"

static void add_numbered_entries(const char *directory, int_vec *ids)
{
	auto_strings string_vec names = { 0 };
	int id;

	list_directory(directory, &names);
	vec_for_each(name, &names) {
		if (parse_int(*name, &id))
			id_set__add(ids, id);
	}
}

void procfs__processes(int_vec *pids)
{
	add_numbered_entries("/proc", pids);
}

void procfs__threads(pid_t pid, int_vec *tids)
{
	auto_free char *directory = xasprintf("/proc/%d/task", pid);

	add_numbered_entries(directory, tids);
}

static const char *status_field(const char *status, const char *field)
{
	char label[32];

	snprintf(label, sizeof(label), "\n%s:\t", field);

	const char *found = strstr(status, label);

	return found ? found + strlen(label) : "";
}

static pid_t last_number_on_line(const char *line, pid_t fallback)
{
	for (char *end; *line && *line != '\n'; line = end) {
		const long number = strtol(line, &end, 10);

		if (end == line)
			break;
		fallback = (pid_t)number;
	}
	return fallback;
}

bool procfs__status(pid_t tid, struct task_status *status)
{
	size_t comm_size;
	auto_free char *text = read_filef(NULL, "/proc/%d/status", tid);

	/* The status file escapes the name; this one does not. */
	auto_free char *comm = read_filef(&comm_size, "/proc/%d/comm", tid);

	if (!text || !comm || !comm_size)
		return false;
	*status = (struct task_status){
		.tgid = (pid_t)strtol(status_field(text, "Tgid"), NULL, 10),
		.parent = (pid_t)strtol(status_field(text, "PPid"), NULL, 10),
		.uid = (uid_t)strtoul(status_field(text, "Uid"), NULL, 10),
		.zombie = *status_field(text, "State") == 'Z',
	};
	status->innermost_tgid = last_number_on_line(status_field(text, "NStgid"), status->tgid);
	memcpy(status->comm, comm, MIN(comm_size - 1, sizeof(status->comm) - 1));
	return status->tgid > 0;
}

u64 procfs__own_status(const char *field, int base)
{
	auto_free char *text = read_file("/proc/self/status", NULL);

	return text ? strtoull(status_field(text, field), NULL, base) : 0;
}

bool procfs__in_initial_pid_namespace(void)
{
	const ino_t initial_inode = 0xeffffffc;
	struct stat status;

	return stat("/proc/self/ns/pid", &status) || status.st_ino == initial_inode;
}

bool procfs__parse_map(const char *line, struct proc_map *map)
{
	char access[5] = "";
	int path_at = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n", &map->start, &map->end, access,
	           &map->offset, &map->major, &map->minor, &map->inode, &path_at) < 7)
		return false;
	map->prot = (access[0] == 'r' ? PROT_READ : 0) | (access[1] == 'w' ? PROT_WRITE : 0) |
	            (access[2] == 'x' ? PROT_EXEC : 0);
	map->shared = access[3] == 's';
	map->path = line + path_at;
	return true;
}

int kernel_sysctl(const char *name, int fallback)
{
	auto_free char *text = read_linef("/proc/sys/kernel/%s", name);
	int value;

	return text && parse_int(text, &value) ? value : fallback;
}

char *procfs__find_mount(const char *type, const char *option)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent entry;
	char buffer[4096], *found = NULL;

	if (!mounts)
		return NULL;
	while (!found && getmntent_r(mounts, &entry, buffer, sizeof(buffer))) {
		if (!strcmp(entry.mnt_type, type) && (!option || hasmntopt(&entry, option)))
			found = xstrdup(entry.mnt_dir);
	}
	endmntent(mounts);
	return found;
}

size_t procfs__read_memory(pid_t pid, u64 address, void *bytes, size_t size)
{
	const ssize_t got = process_vm_readv(pid, &(struct iovec){ bytes, size }, 1,
	                                     &(struct iovec){ (void *)address, size }, 1, 0);

	return (size_t)MAX(got, 0);
}

void procfs__touch_memory(pid_t pid, u64 address, size_t size)
{
	auto_free u8 *unused = xmalloc(size);

	procfs__read_memory(pid, address, unused, size);
}

u64 procfs__stat_field(pid_t tid, enum stat_field number)
{
	auto_free char *line = read_filef(NULL, "/proc/%d/task/%d/stat", tid, tid);
	const char *field = line ? strrchr(line, ')') : NULL;

	/* The name, which may hold anything, is the second. */
	for (u32 i = 2; field && i < number; i++)
		field = strchr(field + 1, ' ');
	return field ? strtoull(field, NULL, 10) : 0;
}
