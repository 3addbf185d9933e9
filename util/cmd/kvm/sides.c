#include "util/cmd/kvm/sides.h"

#define OPTION_STRUCT struct kvm_sides
const struct option kvm_side_option_table[] = {
	OPT_BOOL(0, "host", host, "the host's samples too"),
	OPT_BOOL(0, "guest", guest, "the guests' samples (default)"),
	OPT_END,
};

const char *kvm_sides__recording(const struct kvm_sides *sides)
{
	return !sides->host ? GUEST_RECORDING : sides->guest ? JOINT_RECORDING : HOST_RECORDING;
}
