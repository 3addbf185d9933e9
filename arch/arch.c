#include "arch/arch.h"

const struct arch *arch__find(const char *machine)
{
	if (!machine) {
#if defined(__x86_64__)
		return &arch_x86_64;
#elif defined(__aarch64__)
		return &arch_arm64;
#else
		return NULL;
#endif
	}
	if (!strcmp(machine, "x86_64"))
		return &arch_x86_64;
	if (!strcmp(machine, "aarch64") || !strcmp(machine, "arm64"))
		return &arch_arm64;
	if (machine[0] == 'i' && machine[1] && !strcmp(machine + 2, "86"))
		return &arch_i386;
	return NULL;
}

const char *arch__register_name(const struct arch *arch, unsigned int number)
{
	return arch && number < arch->register_count ? arch->register_names[number] : NULL;
}
