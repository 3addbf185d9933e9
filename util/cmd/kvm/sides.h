/* perf kvm's --host and --guest, and the names of recordings that follow from them. */
#pragma once

#include "util/cli/options.h"

#define HOST_RECORDING "perf.data.host"
#define GUEST_RECORDING "perf.data.guest"
#define JOINT_RECORDING "perf.data.kvm"

struct kvm_sides {
	bool host, guest;
};

extern const struct option kvm_side_option_table[];

const char *kvm_sides__recording(const struct kvm_sides *sides);
