#include "util/base/io.h"

#include <errno.h>

int write_all(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t wrote = write(fd, (const char *)bytes + done, size - done);

		if (wrote >= 0)
			done += (size_t)wrote;
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

int pwrite_all(int fd, const void *bytes, size_t size, u64 offset)
{
	for (size_t done = 0; done < size;) {
		const ssize_t wrote = pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));

		if (wrote >= 0)
			done += (size_t)wrote;
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

int pread_all(int fd, void *bytes, size_t size, u64 offset)
{
	for (size_t done = 0; done < size;) {
		const ssize_t got = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));

		if (got > 0) {
			done += (size_t)got;
		} else if (!got) {
			errno = ENODATA;
			return -1;
		} else if (errno != EINTR) {
			return -1;
		}
	}
	return 0;
}
