/*
 * Drains rings so that each loss stands where it began. The kernel reports one only with the next record that fits into
 * the same ring, which is much later, or never, when the busy task has moved to another CPU.
 */
#pragma once

#include "util/capture/capture.h"
#include "util/record/backlog.h"

/* Running totals of one ring. */
struct ring_losses {
	u64 by_kernel, reported;
};

typedef VEC(struct ring_losses) loss_totals;

void drain_placing_losses(struct capture *capture, struct backlog *backlog, loss_totals *totals);
