/*
 * Follows the perf maps and jitdumps of the recorded processes while they run, and keeps what they say with the
 * recording. One thread makes all the calls but jit_watch__find().
 */
#pragma once

#include "util/perf-data/header.h"
#include "util/runtime/jit/log.h"
#include "util/symbol/dso.h"

/* `clockid` is the clock of the samples, or -1 for perf's own. */
struct jit_watch *jit_watch__new(int clockid);
void jit_watch__delete(struct jit_watch *watch);

/* For every mapping record, in time order. */
void jit_watch__mapping(struct jit_watch *watch, const struct mapping *mapping, const struct dso_identity *identity,
                        u64 time);

/* For every FORK and COMM record, in order with the mappings. Other records are ignored. */
void jit_watch__task(struct jit_watch *watch, const struct record *record, u64 time);

/* Reads what the files have gained. `now` is the time of the newest record drained from the rings. */
void jit_watch__poll(struct jit_watch *watch, u64 now);

/* Any thread may ask. The function lives until jit_watch__describe(). NULL when none is known. */
const struct jit_function *jit_watch__find(struct jit_watch *watch, u32 pid, u64 address, u64 time);

/* Polls a last time and sets FEATURE_JIT_CODE if there is anything to store. Call it for each finished file. */
void jit_watch__describe(struct jit_watch *watch, struct features *features);
