/* The bytes of a recording: a file, a FIFO or stdin, which may be wrapped in gzip, xz or zstd. */
#pragma once

#include "util/base/compress.h"
#include "util/perf-data/window.h"

struct input {
	int fd;
	bool seekable; /* a regular file that can be mapped as it is */
	u64 size;
	time_t modified;
	bool trusted;
	u64 packed_size, unpacked_size; /* what the wrapper has taken and given so far */

	struct decompressor *decompressor;
	u8 *buffer;
	struct cursor pending; /* read from `fd`, but not passed on yet */
};

/* "-" is stdin. Without `force`, a file must belong to this user or to root. */
int input__open(struct input *input, const char *path, bool force, struct error *err);
void input__close(struct input *input);

/* Fails when the input's first `used` bytes have become more than those of a real recording can, unless forced. */
int input__check_growth(const struct input *input, u64 used, u64 produced, struct error *err);

/* A window on the whole input. */
struct window input__window(struct input *input);

/* Copies a stream into a temporary file, from the window's position on, and makes that file the input. */
int input__make_seekable(struct input *input, struct window *window, struct error *err);
