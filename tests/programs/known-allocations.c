/*
 * known-allocations OPENED KEPT PAGES: makes OPENED eventfds, each of which is one kmalloc, and closes all but KEPT.
 * Then it fills PAGES pages of a pipe, and reads half of them back.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static void fill_pipe(long pages)
{
	const long page_size = sysconf(_SC_PAGESIZE);
	static char page[65536];
	int ends[2];

	if (pipe(ends) || fcntl(ends[1], F_SETPIPE_SZ, pages * page_size) < 0)
		err(1, "pipe");
	for (long i = 0; i < pages; i++) {
		if (write(ends[1], page, (size_t)page_size) != page_size)
			err(1, "write");
	}
	for (long i = 0; i < pages / 2; i++) {
		if (read(ends[0], page, (size_t)page_size) != page_size)
			err(1, "read");
	}
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: known-allocations OPENED KEPT PAGES");

	const long opened = atol(argv[1]), kept = atol(argv[2]), pages = atol(argv[3]);

	for (long i = 0; i < opened; i++) {
		const int fd = eventfd(0, 0);

		if (fd < 0)
			err(1, "eventfd");
		if (i >= kept)
			close(fd);
	}
	if (pages)
		fill_pipe(pages);
	return 0;
}
