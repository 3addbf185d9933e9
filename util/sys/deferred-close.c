#include "util/sys/deferred-close.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include "util/sys/id-set.h"

static bool close_between(int first, int end)
{
	return first == end || !syscall(SYS_close_range, (unsigned int)first, (unsigned int)end - 1, 0);
}

/* Whoever reads our output must not wait for the child, so it keeps nothing else. */
static _Noreturn void hold(const int_vec *kept, int alive_fd)
{
	int next = 0;
	char nothing;

	vec_for_each(fd, kept) {
		if (!close_between(next, *fd))
			_exit(0);
		next = *fd + 1;
	}
	if (close_between(next, INT32_MAX) && !chdir("/"))
		TEMP_FAILURE_RETRY(read(alive_fd, &nothing, 1));
	_exit(0);
}

void close_after_exit(const int_vec *fds)
{
	auto_vec int_vec kept = { 0 };
	int alive[2];

	if (!fds->count || pipe2(alive, O_CLOEXEC))
		return;
	id_set__add(&kept, alive[0]);
	vec_for_each(fd, fds)
		id_set__add(&kept, *fd);
	if (!fork())
		hold(&kept, alive[0]);

	/* The other end stays open until our exit. */
	close(alive[0]);
}
