/*
 * Joins deferred call chains. The kernel can leave a sample's user frames for later, when the thread returns to user
 * mode, and puts a cookie in their place. Such samples wait here for the record with that cookie.
 */
#pragma once

#include "util/event/sample.h"
#include "util/session/order.h"

struct deferred_chains {
	struct hashmap by_thread; /* to a vector of its waiting samples */
	u64 held;                 /* ever */
};

/* Keeps the sample, and takes over its chunk reference, if it has a cookie. */
bool deferred__hold(struct deferred_chains *deferred, const struct queued_record *sample);

/* Delivers the thread's waiting samples, completed by `chain` where the cookie matches. NULL delivers all as they are.
 */
void deferred__release(struct deferred_chains *deferred, const struct queued_record *chain, order_deliver_fn *deliver,
                       void *context);
void deferred__free(struct deferred_chains *deferred);
