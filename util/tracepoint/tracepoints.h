/* The formats of a recording's tracepoints, and their payloads as text and as fields. */
#pragma once

#include "util/tracepoint/field.h"
#include "util/tracepoint/value-names.h"

/* The kernel function around `address` and its start, or NULL. For %pS and the like. */
typedef const char *kernel_function_fn(void *context, u64 address, u64 *start);

/*
 * Parses a TRACING_DATA payload. libtraceevent's parser has global state, so calls are serialized inside.
 * It starts and reaps a short-lived child (see dry-run.h), so the caller may get a SIGCHLD.
 * Print formats are most of the work. If `only_printed` names an event, or is empty, all others print as their fields.
 */
struct tracepoints *tracepoints__new(struct cursor tracing_data, const char *only_printed, struct error *err);
void tracepoints__delete(struct tracepoints *tracepoints);

/* By attr.config; NULL when the recording has no such format. `tracepoints` may be NULL. */
const struct tracepoint *tracepoints__find(const struct tracepoints *tracepoints, u64 id);

/* "system:name" */
const char *tracepoint__name(const struct tracepoint *tracepoint);

/* Its fields, the common ones first. */
const struct tracepoint_field *tracepoint__fields(const struct tracepoint *tracepoint, size_t *count);

/* NULL when it has none of that name. `tracepoint` may be NULL. */
const struct tracepoint_field *tracepoint__field(const struct tracepoint *tracepoint, const char *name);

void tracepoint__visit_value_names(const struct tracepoint *tracepoint, value_name_fn *visit, void *context);

/* The names of its own fields, without the common ones, joined by commas. */
void tracepoint__format_field_names(const struct tracepoint *tracepoint, struct outbuf *out);

/*
 * The payload as its print format says, with control characters escaped. Any thread may call it, and
 * `kernel_function` may be NULL. Fields that a short payload lacks are zero, and " [truncated]" follows.
 */
void tracepoint__format(const struct tracepoint *tracepoint, const void *raw, size_t size,
                        kernel_function_fn *kernel_function, void *context, struct outbuf *out);

/* Whether tracepoint__format() runs without a lock. Rare shapes of print format take turns at libtraceevent. */
bool tracepoint__is_compiled(const struct tracepoint *tracepoint);

/* The same text, but always from libtraceevent: the reference for the compiled formats. */
void tracepoint__format_by_library(const struct tracepoint *tracepoint, const void *raw, size_t size,
                                   kernel_function_fn *kernel_function, void *context, struct outbuf *out);
