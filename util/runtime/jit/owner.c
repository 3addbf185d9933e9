#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>

#include "util/base/file.h"
#include "util/runtime/jit/file.h"
#include "util/sys/procfs.h"

static u64 start_time(pid_t pid)
{
	const u64 ticks = procfs__stat_field(pid, STAT_START_TIME);
	const u64 since_boot = ticks * (NSEC_PER_SEC / (u64)sysconf(_SC_CLK_TCK));

	return ticks ? clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) + since_boot : 0;
}

/* A symbolic link in a container must not lead out of it. */
static int find_in_root(int root_fd, const char *path)
{
	const struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	const int fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));

	if (fd >= 0 || (errno != ENOSYS && errno != EPERM))
		return fd;
	return openat(root_fd, path + strspn(path, "/"), O_PATH | O_CLOEXEC | O_NOFOLLOW);
}

bool jit_owner__inspect(struct jit_owner *owner, pid_t pid)
{
	auto_free char *root = xasprintf("/proc/%d/root", pid);
	struct task_status status;

	if (!procfs__status(pid, &status))
		return false;
	*owner = (struct jit_owner){
		.uid = status.uid,
		.started_at = start_time(pid),
		.inner_pid = status.innermost_tgid,
		.root_fd = open(root, O_PATH | O_CLOEXEC),
	};
	owner->tmp_fd = owner->root_fd < 0 ? -1 : find_in_root(owner->root_fd, "/tmp");

	/* A zombie has no root. Ours is the likely one, unless it had pids of its own. */
	if (owner->root_fd < 0)
		owner->inner_pid = pid;
	return true;
}

void jit_owner__close(struct jit_owner *owner)
{
	close_pointee(&owner->root_fd);
	close_pointee(&owner->tmp_fd);
	owner->root_fd = owner->tmp_fd = -1;
}

static int open_found(int found)
{
	char path[32];

	if (found < 0)
		return -1;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", found);

	const int fd = open_regular(path);

	close(found);
	return fd;
}

int jit_owner__open_map(const struct jit_owner *owner)
{
	char path[32];

	snprintf(path, sizeof(path), "%sperf-%d.map", owner->tmp_fd < 0 ? "/tmp/" : "", owner->inner_pid);

	/* Anyone can plant a link in /tmp, and its target's owner would vouch for it. */
	return open_found(openat(owner->tmp_fd < 0 ? AT_FDCWD : owner->tmp_fd, path,
	                         O_PATH | O_CLOEXEC | (owner->trust_anyone ? 0 : O_NOFOLLOW)));
}

int jit_owner__open(const struct jit_owner *owner, const char *path)
{
	return owner->root_fd < 0 ? open_regular(path) : open_found(find_in_root(owner->root_fd, path));
}
