#include "util/base/log.h"

#include <errno.h>
#include <stdio.h>

#include "util/base/outbuf.h"

struct log_level log_level;

void log_line(int level, const char *prefix, const char *format, ...)
{
	if (log_level.verbose < level)
		return;

	const int saved_errno = errno;
	auto_outbuf struct outbuf message = { 0 }, line = { 0 };
	va_list args;

	va_start(args, format);
	outbuf__vprintf(&message, format, args);
	va_end(args);

	outbuf__puts(&line, prefix);
	for (char *rest = outbuf__string(&message); rest;)
		outbuf__put_name_between(&line, "", strsep(&rest, "\n"), "\n");
	fwrite(line.data, 1, line.size, stderr);
	errno = saved_errno;
}
