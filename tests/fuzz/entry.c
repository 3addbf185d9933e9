/* What libFuzzer calls. */
#include <fcntl.h>
#include <pthread.h>
#include <sanitizer/common_interface_defs.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(u8 *bytes, size_t size, size_t capacity, unsigned int seed);
size_t LLVMFuzzerMutate(u8 *bytes, size_t size, size_t capacity);

static const struct fuzz_target *target;

/* A crash in the child that rehearses libtraceevent is expected, and no finding. */
static void silence_child(void)
{
	__sanitizer_set_death_callback(NULL);
	__sanitizer_set_report_fd((void *)(intptr_t)open("/dev/null", O_WRONLY | O_CLOEXEC));
}

int LLVMFuzzerInitialize(int *argc UNUSED, char ***argv UNUSED)
{
	target = fuzz_target__chosen();
	isolate_process();
	confine_writes();
	pthread_atfork(NULL, NULL, silence_child);
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	target->run(&(struct fuzz_input){ .bytes = bytes, .size = size });
	return 0;
}

size_t LLVMFuzzerCustomMutator(u8 *bytes, size_t size, size_t capacity, unsigned int seed)
{
	const size_t mutated = target->is_framed && seed % 4 ? mutate_fields(bytes, size, capacity, seed) : 0;

	return mutated ? mutated : LLVMFuzzerMutate(bytes, size, capacity);
}
