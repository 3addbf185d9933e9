/* Running tasks, as /proc describes them. Any of them may vanish between two calls. */
#pragma once

#include <sys/types.h>

#include "util/base/vec.h"

struct task_status {
	pid_t tgid, parent;
	pid_t innermost_tgid; /* in the task's own pid namespace */
	uid_t uid;
	bool zombie;
	char comm[16];
};

struct proc_map {
	u64 start, end, offset, inode;
	u32 major, minor;
	int prot;
	bool shared;
	const char *path; /* empty for anonymous memory */
};

/* Both add to an id set. */
void procfs__processes(int_vec *pids);
void procfs__threads(pid_t pid, int_vec *tids);

bool procfs__status(pid_t tid, struct task_status *status);

/* A numeric line of /proc/self/status, such as "CapEff" (base 16) or "Seccomp"; 0 when it is missing. */
u64 procfs__own_status(const char *field, int base);

/* Whether our ids of tasks are the kernel's own, which tracepoints and BPF programs see. */
bool procfs__in_initial_pid_namespace(void);

/* Parses a line of /proc/PID/maps. The path points into the line. */
bool procfs__parse_map(const char *line, struct proc_map *map);

/* The value of /proc/sys/kernel/NAME. */
int kernel_sysctl(const char *name, int fallback);

/* Where a file system of this type is mounted, with this option if one is given. The caller frees it. */
char *procfs__find_mount(const char *type, const char *option);

/* Reads a running process's memory up to the first page that cannot be read, and returns how much that is. */
size_t procfs__read_memory(pid_t pid, u64 address, void *bytes, size_t size);

/* The kernel's copy of a stack ends at a page that was never used. This maps the shared page of zeros there. */
void procfs__touch_memory(pid_t pid, u64 address, size_t size);

/* Counted from one, as in proc(5). */
enum stat_field {
	STAT_START_TIME = 22,
	STAT_CODE_START = 26,
	STAT_STACK_TOP = 28,
	STAT_CPU = 39,
};

/* Of a thread's stat file. Zero if the thread is gone. */
u64 procfs__stat_field(pid_t tid, enum stat_field number);
