/* What perf trace record leaves out. */
#pragma once

/* A tracepoint filter against the calls of the recorder itself. Free it. */
char *trace_record__own_calls_filter(void);
