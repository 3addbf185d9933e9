#include "util/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "util/base/outbuf.h"

struct log_level log_level;

void error__format(struct error *err, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	err->code = code;
}

void error__format_errno(struct error *err, const char *format, ...)
{
	va_list args;

	err->code = errno;
	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	error__append(err, ": %s", strerror(err->code));
}

void error__append(struct error *err, const char *format, ...)
{
	const size_t used = strlen(err->text);
	va_list args;

	va_start(args, format);
	vsnprintf(err->text + used, sizeof(err->text) - used, format, args);
	va_end(args);
}

void log_line(int level, const char *prefix, const char *format, ...)
{
	if (log_level.verbose < level)
		return;

	const int saved_errno = errno;
	struct outbuf message = { 0 }, line = { 0 };
	va_list args;

	va_start(args, format);
	outbuf__vprintf(&message, format, args);
	va_end(args);

	outbuf__puts(&line, prefix);
	for (char *rest = outbuf__string(&message); rest;) {
		outbuf__put_name(&line, strsep(&rest, "\n"));
		outbuf__putc(&line, '\n');
	}
	fwrite(line.data, 1, line.size, stderr);
	outbuf__free(&message);
	outbuf__free(&line);
	errno = saved_errno;
}
