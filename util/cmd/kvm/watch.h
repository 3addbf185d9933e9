/* perf kvm stat live. */
#pragma once

#include "util/cmd/kvm/exits.h"
#include "util/record/live.h"

/* Prints a table for each interval of a started run, and one for the rest when it ends. */
int kvm_exits__watch(struct kvm_exits *exits, struct live *live, u64 interval_ns, struct error *err);
