/* Runs a command on a pseudo-terminal and copies what it shows to stdout, as a terminal emulator or sshd would. */
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char text[4096];
	int master, status;

	if (argc < 2)
		return 2;
	if (!forkpty(&master, NULL, NULL, NULL)) {
		execvp(argv[1], argv + 1);
		_exit(127);
	}
	for (ssize_t size; (size = read(master, text, sizeof(text))) > 0;) {
		if (write(STDOUT_FILENO, text, (size_t)size) != size)
			return 1;
	}
	return wait(&status) < 0 || status;
}
