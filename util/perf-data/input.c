#include "util/perf-data/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "util/base/file.h"

#define BUFFER_SIZE (256 * KIB)
#define MAGIC_SIZE 6

static ssize_t read_some(int fd, void *buffer, size_t room, struct error *err)
{
	const ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer, room));

	return got < 0 ? error__errno(err, "cannot read the recording") : got;
}

int input__check_growth(const struct input *input, u64 used, u64 produced, struct error *err)
{
	/* The wrapper and the records inside it share one limit. */
	if (input->trusted || produced <= unpacked_size_limit(MIN(used, input->packed_size ?: used)))
		return 0;
	return error__set(err, "it " BOMB_ADVICE);
}

static ssize_t read_decompressed(struct input *input, void *buffer, size_t room, struct error *err)
{
	for (;;) {
		const size_t offered = cursor__left(&input->pending);
		const ssize_t produced = decompressor__run(input->decompressor, &input->pending, buffer, room);

		if (produced < 0)
			return error__set(err, "its compression is damaged.");
		input->packed_size += offered - cursor__left(&input->pending);
		input->unpacked_size += (u64)produced;
		if (produced)
			return input__check_growth(input, input->packed_size, input->unpacked_size, err) ? -1
			                                                                                 : produced;

		/* What is left can only be bytes after the end of the compressed stream. */
		if (cursor__left(&input->pending))
			return 0;

		const ssize_t got = read_some(input->fd, input->buffer, BUFFER_SIZE, err);

		if (got <= 0)
			return got;
		input->pending = cursor__over(input->buffer, (size_t)got, false);
	}
}

static ssize_t read_stream(void *context, void *buffer, size_t room, struct error *err)
{
	struct input *input = context;
	const size_t pending = MIN(cursor__left(&input->pending), room);

	if (input->decompressor)
		return read_decompressed(input, buffer, room, err);
	if (!pending)
		return read_some(input->fd, buffer, room, err);
	memcpy(buffer, cursor__take(&input->pending, pending), pending);
	return (ssize_t)pending;
}

static int detect_wrapper(struct input *input, struct error *err)
{
	size_t have = 0;

	input->buffer = xmalloc(BUFFER_SIZE);
	for (ssize_t got = 1; got && have < MAGIC_SIZE; have += (size_t)got) {
		got = read_some(input->fd, input->buffer + have, MAGIC_SIZE - have, err);
		if (got < 0)
			return -1;
	}
	input->pending = cursor__over(input->buffer, have, false);

	const enum codec codec = codec__detect(input->buffer, have);

	if (codec != CODEC_NONE) {
		input->decompressor = decompressor__new(codec);
		input->seekable = false;
	}
	return 0;
}

int input__open(struct input *input, const char *path, bool force, struct error *err)
{
	const bool is_stdin = !strcmp(path, "-");
	struct stat status;

	*input = (struct input){ .fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
		                                : open(path, O_RDONLY | O_CLOEXEC) };
	input->trusted = force;
	if (input->fd < 0 && errno == EMFILE)
		return error__set(err, "out of file descriptors. Raise the limit with 'ulimit -n'.");
	if (input->fd < 0 || fstat(input->fd, &status))
		return error__errno(err, "cannot open it");
	if (isatty(input->fd))
		return error__set(err, "it is a terminal. Pipe a recording in, or name one with -i.");
	if (!force && !is_stdin && S_ISREG(status.st_mode) && status.st_uid && status.st_uid != geteuid())
		return error__set(err,
		                  "it is not owned by the current user or root. If you trust it, pass -f (--force).");
	if (S_ISREG(status.st_mode)) {
		input->seekable = lseek(input->fd, 0, SEEK_CUR) == 0;
		input->size = (u64)status.st_size;
		input->modified = status.st_mtime;
	}
	return detect_wrapper(input, err);
}

void input__close(struct input *input)
{
	close_pointee(&input->fd);
	decompressor__delete(input->decompressor);
	free(input->buffer);
	*input = (struct input){ .fd = -1 };
}

struct window input__window(struct input *input)
{
	if (input->seekable)
		return (struct window){ .fd = input->fd, .limit = input->size };
	return (struct window){ .read = read_stream, .context = input };
}

int input__make_seekable(struct input *input, struct window *window, struct error *err)
{
	const char *chosen = getenv("TMPDIR"), *directory = chosen && *chosen ? chosen : "/tmp";
	int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600), status;
	u64 size = 0;

	if (fd < 0)
		fd = memfd_create("perf.data", MFD_CLOEXEC);
	while ((status = window__need(window, 1, err)) > 0) {
		if (fd < 0 || write_all(fd, window->at, window__available(window))) {
			status = error__errno(err, "cannot unpack it into %s (set TMPDIR to use another place)",
			                      directory);
			break;
		}
		size += window__available(window);
		window->at = window->end;
	}

	const struct input copy = { .fd = fd,
		                    .seekable = true,
		                    .size = size,
		                    .modified = input->modified,
		                    .trusted = input->trusted,
		                    .packed_size = input->packed_size };

	input__close(input);
	*input = copy;
	return status;
}
