/* Exact two-sided tests of whether sample counts differ by more than chance. */
#pragma once

#include "util/base/base.h"

/* Strict, because a table tests hundreds of rows at once. */
#define SIGNIFICANCE_LEVEL 0.001

/* Fisher's test of `a` out of `a_total` against `b` out of `b_total`. */
bool proportions_differ(u64 a, u64 a_total, u64 b, u64 b_total);

/* The binomial test of `a` samples against `b`, where each stands for `a_worth` or `b_worth`. */
bool amounts_differ(u64 a, double a_worth, u64 b, double b_worth);
