// Each form of new leaks one block and frees another. As a library, it is a plugin whose leak is in the function SITE.
#include <new>

#ifndef SITE
#define SITE by_plugin
#endif

struct plain {
	char bytes[1001];
};
struct alignas(128) aligned {
	char bytes[2048];
};

static __attribute__((noipa)) void *keep(void *block)
{
	return block;
}

#define LEAK(name, type, ...)                                                                                          \
	extern "C" __attribute__((noipa)) type *name()                                                                 \
	{                                                                                                              \
		return static_cast<type *>(keep(__VA_ARGS__));                                                         \
	}

LEAK(by_new, plain, new plain)
LEAK(by_array, char, new char[3003])
LEAK(by_nothrow, char, new (std::nothrow) char[4004])
LEAK(by_aligned, aligned, new aligned)
LEAK(SITE, char, new char[5005])

// What follows an exception must still be seen.
extern "C" void run()
{
	try {
		keep(::operator new(1UL << 62));
	} catch (const std::bad_alloc &) {
		SITE();
	}
}

int main()
{
	run();
	delete by_new();
	delete[] by_array();
	delete[] by_nothrow();
	delete by_aligned();
	return !(by_new() && by_array() && by_nothrow() && by_aligned());
}
