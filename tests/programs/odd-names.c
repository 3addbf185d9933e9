/*
 * Writes to `counter` 30 times in a function with a long C++ name, 20 times in one with a wide name, and 10 times in
 * one with control characters in its name. The thread's name has them too. Build it with -O0.
 */
#include <sys/prctl.h>

#define WRITER(function, name, times)                                                                                  \
	void function(void) __asm__("\"" name "\"");                                                                   \
	void function(void)                                                                                            \
	{                                                                                                              \
		for (int i = 0; i < (times); i++)                                                                      \
			counter = i;                                                                                   \
	}

volatile long counter;

WRITER(lengthy, "_ZN5shelf8cupboardISt6vectorISt4pairI12first_member13second_memberESaIS5_EEE5countEv", 30)
WRITER(wide, "計算する", 20)
WRITER(hostile, "a\033]0;owned\007\033[2Jb", 10)

int main(void)
{
	prctl(PR_SET_NAME, "x\033[31my");
	lengthy();
	wide();
	hostile();
	return 0;
}
