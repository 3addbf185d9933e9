#include "util/runtime/runtime.h"

#include <fnmatch.h>

#include "util/base/text.h"

#define HURRY_NS NSEC_PER_SEC

void runtime_host__say(struct runtime_host *host, const char *format, ...)
{
	auto_outbuf struct outbuf line = { 0 };
	va_list arguments;

	hold_lock(&host->lock);
	if (interner__find(&host->said, format, strlen(format)) >= 0)
		return;
	interner__string(&host->said, format);
	va_start(arguments, format);
	outbuf__vprintf(&line, format, arguments);
	va_end(arguments);
	pr_info("%s", outbuf__string(&line));
}

void runtime_host__hurry_for(struct runtime_host *host, u64 duration_ns)
{
	const u64 until = monotonic_ns() + duration_ns;

	if (until > __atomic_load_n(&host->hurry_until, __ATOMIC_RELAXED))
		__atomic_store_n(&host->hurry_until, until, __ATOMIC_RELAXED);
}

void runtime_host__hurry(struct runtime_host *host)
{
	runtime_host__hurry_for(host, HURRY_NS);
}

u64 runtime_binary__symbol(const struct runtime_binary *binary, const char *name, u64 *size)
{
	GElf_Sym symbol;

	if (!elf_file__find_symbol(binary->file, name, &symbol))
		return 0;
	if (size)
		*size = symbol.st_size;
	return symbol.st_value + binary->bias;
}

bool name_matches_any(const char *path, const char *const *patterns)
{
	for (; patterns && *patterns; patterns++) {
		if (!fnmatch(*patterns, path_basename(path), 0))
			return true;
	}
	return false;
}
