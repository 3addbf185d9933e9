/*
 * What the recordings in tests/releases are of. It has no libc, so that the cache stays small, and is for x86-64.
 * It faults in 25 pages, loops, sleeps three times, and runs generated code that a perf map names.
 */
#define PAGE 4096

static char pages[25][PAGE] __attribute__((aligned(PAGE)));

static long system_call(long number, long a, long b, long c, long d)
{
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = -1, r9 __asm__("r9") = 0;

	__asm__ volatile("syscall"
	                 : "+a"(number)
	                 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
	                 : "rcx", "r11", "memory");
	return number;
}

static __attribute__((noipa)) void touch_pages(void)
{
	for (int i = 0; i < 25; i++)
		*(volatile char *)pages[i] = 1;
}

static __attribute__((noipa)) void inner(void)
{
	for (volatile long i = 0; i < 10000000; i++)
		;
}

static __attribute__((noipa)) void outer(void)
{
	inner();
	__asm__ volatile("");
}

static __attribute__((noipa)) void nap(void)
{
	const long time[2] = { 0, 20000000 };

	system_call(35, (long)time, 0, 0, 0);
	__asm__ volatile("");
}

static __attribute__((noipa)) void run_generated(void)
{
	static const char loop[] = "\xb9\x00\x00\x00\x01\xff\xc9\x75\xfc\xc3", line[] = "70000000 10 generated_loop\n";
	volatile char *code = (char *)system_call(9, 0x70000000, PAGE, 7, 0x32);
	char path[32] = "/tmp/perf-", *end = path + 10;
	const long pid = system_call(39, 0, 0, 0, 0);

	for (long unit = 1000000; unit; unit /= 10) {
		if (pid >= unit)
			*end++ = (char)('0' + pid / unit % 10);
	}
	for (const char *suffix = ".map"; *suffix;)
		*end++ = *suffix++;
	system_call(1, system_call(2, (long)path, 0101, 0644, 0), (long)line, sizeof(line) - 1, 0);
	for (unsigned i = 0; i < sizeof(loop); i++)
		code[i] = loop[i];
	((void (*)(void))code)();
}

__attribute__((force_align_arg_pointer)) void _start(void)
{
	touch_pages();
	outer();
	for (int i = 0; i < 3; i++)
		nap();
	run_generated();
	system_call(60, 0, 0, 0, 0);
}
