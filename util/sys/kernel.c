#include "util/sys/kernel.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mount.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/sys/procfs.h"

#define TRACEFS_HOME "/sys/kernel/tracing"

bool kernel__build_id(struct build_id *id)
{
	size_t size;
	auto_free char *notes = read_file("/sys/kernel/notes", &size);

	return notes && build_id__from_notes(id, notes, size, false);
}

bool kernel__module_build_id(const char *name, struct build_id *id)
{
	size_t size;
	auto_free char *notes = read_filef(&size, "/sys/module/%s/notes/.note.gnu.build-id", name);

	return notes && build_id__from_notes(id, notes, size, false);
}

static int compare_modules(const void *a, const void *b)
{
	return COMPARE(((const struct kernel_module *)a)->start, ((const struct kernel_module *)b)->start);
}

void kernel__modules(kernel_modules *modules)
{
	auto_free char *text = read_file("/proc/modules", NULL);

	kernel_modules__parse(modules, text);
}

void kernel_modules__parse(kernel_modules *modules, char *text)
{
	for (const char *line; (line = next_line(&text));) {
		struct kernel_module module;
		char name[128];

		if (sscanf(line, "%127s %" SCNu64 " %*s %*s %*s %" SCNx64, name, &module.size, &module.start) == 3) {
			module.name = xstrdup(name);
			vec_push(modules, module);
		}
	}
	vec_sort(modules, compare_modules);
}

void kernel_modules__free(kernel_modules *modules)
{
	vec_for_each(module, modules)
		free(module->name);
	vec_free(modules);
}

char *kernel__module_name(const char *path)
{
	static const char *const endings[] = { ".ko", ".ko.xz", ".ko.gz", ".ko.zst" };
	const char *file = path_basename(path);

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (!ends_with(file, endings[i]))
			continue;

		char *name = xstrndup(file, strlen(file) - strlen(endings[i]));

		for (char *dash; (dash = strchr(name, '-'));)
			*dash = '_';
		return name;
	}
	return NULL;
}

const void *kernel__vdso(size_t *size)
{
	auto_free char *text = read_file("/proc/self/maps", NULL);
	char *rest = text;
	struct proc_map map;

	for (const char *line; (line = next_line(&rest));) {
		if (procfs__parse_map(line, &map) && !strcmp(map.path, "[vdso]")) {
			*size = map.end - map.start;
			return (const void *)(uintptr_t)map.start;
		}
	}
	return NULL;
}

static char *find_or_mount_tracefs(struct error *err)
{
	char *path = procfs__find_mount("tracefs", NULL);

	if (path)
		return path;
	if (!mount("tracefs", TRACEFS_HOME, "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL)) {
		pr_debug("mounted tracefs on " TRACEFS_HOME);
		return xstrdup(TRACEFS_HOME);
	}
	if (errno == EPERM || errno == EACCES)
		error__format(err, errno,
		              "tracepoints need tracefs, which is not mounted, and this user may not mount it.\n"
		              "Run perf as root, or: sudo mount -t tracefs -o gid=%d,mode=750 tracefs " TRACEFS_HOME,
		              (int)getgid());
	else
		error__format_errno(err,
		                    "tracepoints need a kernel with tracefs; mounting it on " TRACEFS_HOME " failed");
	return NULL;
}

char *tracefs__path(struct error *err)
{
	char *path = find_or_mount_tracefs(err);

	if (!path)
		return NULL;

	auto_free char *events = xasprintf("%s/events", path);

	if (!eaccess(events, R_OK | X_OK))
		return path;
	if (errno == EACCES)
		error__format(err, errno,
		              "this user may not read %s, which describes the tracepoints.\n"
		              "Run perf as root, or: sudo mount -o remount,gid=%d,mode=750 %s",
		              events, (int)getgid(), path);
	else
		error__format_errno(err, "cannot read %s", events);
	free(path);
	return NULL;
}
