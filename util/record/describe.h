/* The header features that are known before the first sample. */
#pragma once

#include "util/perf-data/header.h"

int describe_recording(struct header *header, const string_vec *command_line, struct error *err);
