#include "arch/syscalls.h"

#include "arch/arch.h"

const struct syscall_arch *syscall_arch__find(const char *machine)
{
	const struct arch *arch = arch__find(machine);

	if (arch == &arch_x86_64)
		return &syscalls_x86_64;
	if (arch == &arch_arm64)
		return &syscalls_arm64;
	return arch == &arch_i386 ? &syscalls_i386 : NULL;
}
