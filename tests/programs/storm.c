/* `storm COUNT` runs that many short processes twice, and prints its parent's own memory in KB after each half. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static long anonymous_memory(pid_t pid)
{
	char text[256];
	long kilobytes = -1;

	snprintf(text, sizeof(text), "/proc/%d/status", pid);

	FILE *status = fopen(text, "r");

	while (fgets(text, sizeof(text), status))
		sscanf(text, "RssAnon: %ld", &kilobytes);
	fclose(status);
	return kilobytes;
}

int main(int argc, char **argv)
{
	char *const child[] = { argv[0], NULL };

	/* Each child looks like a JIT, which a recorder has to watch. */
	if (argc < 2)
		return mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;
	for (int half = 0; half < 2; half++) {
		for (long i = atol(argv[1]); i--;) {
			pid_t pid;

			if (posix_spawn(&pid, child[0], NULL, NULL, child, child + 1) || waitpid(pid, NULL, 0) < 0)
				return 1;
		}
		printf("%ld\n", anonymous_memory(getppid()));
	}
	return 0;
}
