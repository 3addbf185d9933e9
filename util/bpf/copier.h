/*
 * Copies what the arguments of the target's system calls point to, with BPF programs. Each copy arrives in the rings as
 * a sample of a bpf-output event: a struct copy and its bytes.
 *
 * BPF cannot fault a page in. What it cannot read when a call begins, it reads once the kernel has: when the call
 * returns, or before an exec gives up the old memory.
 */
#pragma once

#include "util/bpf/copier-types.h"
#include "util/bpf/loader.h"
#include "util/capture/capture.h"

/* Fails where BPF is missing or not permitted. Nothing is copied before copier__attach(). */
struct bpf_loader *copier__load(const struct syscall_arch *arch, bool all_tasks, struct error *err);
int copier__plan(struct bpf_loader *copier, enum abi_kind abi, u32 number, const struct copy_plan *plan,
                 struct error *err);

/*
 * Adds the bpf-output event to the capture, whose raw_syscalls:sys_exit is `exit_event`. `tids` are the threads to
 * trace, or with `all_tasks` those not to.
 */
int copier__attach(struct bpf_loader *copier, struct capture *capture, const struct evsel *exit_event,
                   const int_vec *tids, struct error *err);
