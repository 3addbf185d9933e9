#include "util/runtime/jit/file.h"

#include <ctype.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"

#define READ_SIZE (256 * KIB)
#define LONGEST_MAP_LINE (1 * MIB)
#define LONGEST_DUMP_RECORD (256 * MIB)

/* File times and start times both advance in ticks. */
#define TICK_SLACK_NS (20 * NSEC_PER_MSEC)

static u64 modified_at(const struct stat *status)
{
	return (u64)status->st_mtim.tv_sec * NSEC_PER_SEC + (u64)status->st_mtim.tv_nsec;
}

static bool read_last_bytes(const struct jit_file *file, u8 *bytes)
{
	const size_t size = MIN(file->offset, sizeof(file->last_bytes));

	memset(bytes, 0, sizeof(file->last_bytes));
	return !pread_all(file->fd, bytes, size, file->offset - size);
}

static void rewind_file(struct jit_file *file)
{
	file->offset = file->pending.size = 0;
	file->unfinished = NULL;
	memset(file->last_bytes, 0, sizeof(file->last_bytes));
	jit_dump__reset(&file->dump);
}

void jit_file__start(struct jit_file *file, enum jit_format format, int fd, const struct jit_owner *owner)
{
	struct stat status;

	jit_file__close(file);
	file->refusal = JIT_ACCEPTED;
	if (fstat(fd, &status) ||
	    (status.st_uid && status.st_uid != owner->uid && status.st_uid != geteuid() && !owner->trust_anyone)) {
		file->refusal = JIT_FOREIGN;
		close(fd);
		return;
	}
	file->is_open = true;
	file->is_deleted = false;
	file->fd = fd;
	file->format = format;
	if (format == JIT_PERF_MAP && status.st_size && modified_at(&status) + TICK_SLACK_NS < owner->started_at) {
		file->refusal = JIT_STALE;
		file->offset = (u64)status.st_size;
		file->modified_at = modified_at(&status);
		read_last_bytes(file, file->last_bytes);
	}
}

static bool take_hex(const char **text, u64 *value)
{
	const char *at = *text;

	if (at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
		at += 2;

	const char *first = at;

	for (*value = 0; isxdigit((u8)*at) && !(*value >> 60); at++)
		*value = *value << 4 | (u64)(*at <= '9' ? *at - '0' : (*at | ' ') - 'a' + 10);
	if (at == first || (*at != ' ' && *at != '\t'))
		return false;
	while (*at == ' ' || *at == '\t')
		at++;
	*text = at;
	return true;
}

/* START SIZE NAME */
static struct jit_function *parse_line(struct jit_file *file, char *text)
{
	const char *line = next_line(&text);
	const struct jit_function *unfinished = file->unfinished;
	struct jit_log *log = &file->log;
	u64 start, size;

	file->unfinished = NULL;
	if (!line || !take_hex(&line, &start) || !take_hex(&line, &size) || !size || !*line)
		return NULL;

	struct jit_function *function = jit_log__make(log, start, size, line);

	if (unfinished && log->functions.count && *vec_last(&log->functions) == unfinished) {
		function->earliest = unfinished->earliest;
		function->latest = unfinished->latest;
		log->functions.count--;
	}
	vec_push(&log->functions, function);
	return function;
}

static size_t parse_lines(struct jit_file *file)
{
	char *text = file->pending.data;
	size_t done = 0;

	mend_line_ends(text, file->pending.size);
	for (char *end; (end = memchr(text + done, '\n', file->pending.size - done)); done = (size_t)(end + 1 - text)) {
		*end = '\0';
		parse_line(file, text + done);
	}
	return done;
}

static void read_up_to(struct jit_file *file, u64 size)
{
	struct outbuf *pending = &file->pending;

	while (file->offset < size && !file->dump.damaged && file->refusal != JIT_OVERLONG) {
		const ssize_t got = pread(file->fd, outbuf__reserve(pending, READ_SIZE),
		                          MIN(size - file->offset, READ_SIZE), (off_t)file->offset);

		if (got <= 0)
			break;
		file->offset += (u64)got;
		pending->size += (size_t)got;

		const size_t done = file->format == JIT_DUMP
		                            ? jit_dump__parse(&file->dump, &file->log, pending->data, pending->size)
		                            : parse_lines(file);

		pending->size -= done;
		if (done)
			memmove(pending->data, pending->data + done, pending->size);
		if (pending->size > (file->format == JIT_DUMP ? LONGEST_DUMP_RECORD : LONGEST_MAP_LINE)) {
			file->refusal = JIT_OVERLONG;
			outbuf__free(pending);
		}
	}
	if (file->format == JIT_PERF_MAP && pending->size) {
		auto_free char *line = xstrndup(pending->data, pending->size);

		file->unfinished = parse_line(file, line);
	}
}

void jit_file__poll(struct jit_file *file)
{
	u8 last_bytes[sizeof(file->last_bytes)];
	struct stat status;

	if (!file->is_open || fstat(file->fd, &status))
		return;
	file->is_deleted = !status.st_nlink;
	if ((u64)status.st_size == file->offset && modified_at(&status) == file->modified_at)
		return;

	/* A stale map that changed but did not grow was written anew, however alike its end is. */
	if (!read_last_bytes(file, last_bytes) || memcmp(last_bytes, file->last_bytes, sizeof(last_bytes)) != 0 ||
	    (file->refusal == JIT_STALE && (u64)status.st_size == file->offset)) {
		rewind_file(file);
		file->refusal = file->refusal == JIT_OVERLONG ? JIT_ACCEPTED : file->refusal;
	}
	file->modified_at = modified_at(&status);
	read_up_to(file, (u64)status.st_size);
	read_last_bytes(file, file->last_bytes);
}

void jit_file__close(struct jit_file *file)
{
	if (file->is_open)
		close(file->fd);
	file->is_open = false;
	rewind_file(file);
	outbuf__free(&file->pending);
}

void jit_file__free(struct jit_file *file)
{
	jit_file__close(file);
	jit_log__free(&file->log);
}
