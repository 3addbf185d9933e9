/* A few i386 calls, whose numbers mean others on x86-64. Build it with -m32 -nostdlib -static. */
static int call(int number, long first, long second, long third)
{
	__asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third) : "memory");
	return number;
}

void _start(void)
{
	const int time[] = { 0, 4321 };
	const int fd = call(5, (long)"/dev/null", 1, 0);

	call(4, fd, (long)"narrow", 6);
	call(162, (long)time, 0, 0);
	call(6, fd, 0, 0);
	call(1, 7, 0, 0);
}
