/* What mem record and c2c record share: this machine's events for memory accesses. */
#pragma once

#include "util/cli/command.h"

struct memory_request {
	string_vec events;
	const char *types; /* "load", "store" or both; NULL for both */
	int least_latency; /* zero for the default */
	bool all_user, all_kernel;
	VEC(const char *) words; /* more options for record */
};

void memory_request__free(struct memory_request *request);

/* Runs `record` with those events. As in upstream, its options may follow a "--". Returns the exit status. */
int memory_request__record(struct memory_request *request, const struct command *record, struct cli *cli, int argc,
                           char **argv);

/* The kernel shows them only to those who may sample it. */
bool may_sample_physical_addresses(void);
