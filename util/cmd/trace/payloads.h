/*
 * Where the contents of pointer arguments come from: the fields that recent kernels add to syscalls:sys_enter_*, and
 * the BPF copier.
 */
#pragma once

#include "util/bpf/copier.h"
#include "util/cmd/trace/call.h"
#include "util/cmd/trace/options.h"
#include "util/tracepoint/tracepoints.h"

/*
 * Chooses a source for each pointer of the needed calls, and appends the tracepoints that it takes to `evlist`.
 * `*copier` stays NULL unless it has work. Fails only when the source that was asked for is missing.
 */
int payloads__plan(struct syscall_table *table, enum payload_source source, bool all_tasks, struct evlist *evlist,
                   struct bpf_loader **copier, struct error *err);

/* The fields of a syscalls:sys_enter_* tracepoint, by argument. */
struct payload_fields {
	const struct tracepoint_field *number, *arguments[SYSCALL_ARGUMENTS], *contents[SYSCALL_ARGUMENTS];
};

/* Whether it is such a tracepoint, and has contents. */
bool payload_fields__find(struct payload_fields *fields, const struct tracepoint *tracepoint);

/* Both store a sample's contents in the call, which may not have been entered yet, and return its number. */
u64 call__take_fields(struct call *call, const struct syscall_table *table, const struct payload_fields *fields,
                      const struct sample *sample);
u64 call__take_copy(struct call *call, const struct syscall_table *table, enum abi_kind abi,
                    const struct sample *sample);
