/* Errors, warnings and notes on stderr. */
#pragma once

#include "util/base/base.h"

struct log_level {
	int verbose; /* -1 with -q, 0 by default, then one for each -v */
	int ordered_events;
};

extern struct log_level log_level;

/* Prints a line on stderr if the level is high enough. Control characters other than newlines are escaped. */
void log_line(int level, const char *prefix, const char *format, ...) PRINTF(3, 4);

#define pr_error(...) log_line(-1, "Error: ", __VA_ARGS__)
#define pr_warning(...) log_line(0, "Warning: ", __VA_ARGS__)
#define pr_info(...) log_line(0, "", __VA_ARGS__)
#define pr_debug(...) log_line(1, "", __VA_ARGS__)
#define pr_debug2(...) log_line(2, "", __VA_ARGS__)
