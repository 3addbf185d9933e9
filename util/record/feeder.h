/* Passes drained blocks to the recorder's session, and takes hold of mapped files before they can go. */
#pragma once

#include "util/record/backlog.h"
#include "util/record/binaries.h"

struct feeder {
	struct session *session;
	struct binaries *binaries;
	bool keep_data_maps;
};

void feeder__feed(const struct feeder *self, const struct block *block);
