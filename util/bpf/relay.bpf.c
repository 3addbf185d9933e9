/* Passes on to a program that is loaded later; see relay.h. */
#include "util/bpf/program.bpf.h"

MAP(later, PROG_ARRAY, u32, u32, 1);

SEC("perf_event") int on_sample(void *context)
{
	bpf_tail_call(context, &later, 0);
	return 1;
}
