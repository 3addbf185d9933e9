#pragma once

#include "util/data/header.h"

/* Adds the sockets and cores of the `cpu_count` CPUs that this machine can have, if sysfs tells of them. */
void describe_topology(struct features *features, int cpu_count);
