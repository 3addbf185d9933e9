#include "util/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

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
