/* Makes system calls with known arguments. The first argument names the scene. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

static void use_files(void)
{
	mkdirat(AT_FDCWD, "folder", 0750);

	const int folder = openat(AT_FDCWD, "folder", O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
	const int file = openat(folder, "odd \033[1m\"\n\xff\xc3\xa9", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0640);

	write(file,
	      "one\ttwo\0"
	      "3\n",
	      10);
	write(file, "0123456789abcdefghijklmnopqrstuvwxyz", 36);
	linkat(folder, "absent", AT_FDCWD, "link", AT_SYMLINK_FOLLOW);
	dup3(file, 40, 0);
	close(file);
	lseek(40, -2, SEEK_END);
	close(file);
	kill(getpid(), SIGCONT);
}

/* The sockets are only named, and nothing leaves this process. */
static void use_structures(void)
{
	const struct sockaddr_in internet = { AF_INET, htons(8080), { htonl(INADDR_LOOPBACK) }, { 0 } };
	const struct sockaddr_in6 internet6 = { .sin6_family = AF_INET6,
		                                .sin6_port = htons(53),
		                                .sin6_addr = in6addr_loopback };
	const struct sockaddr_un local = { AF_UNIX, "absent.socket" };
	struct iovec parts[] = { { "first", 5 }, { "second", 6 } };
	int pair[2];

	bind(-1, &internet, sizeof(internet));
	bind(-1, &internet6, sizeof(internet6));
	connect(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), &local, sizeof(local));
	socketpair(AF_UNIX, SOCK_DGRAM, 0, pair);
	writev(pair[0], parts, 2);
	sendmsg(pair[0], &(struct msghdr){ .msg_iov = &parts[1], .msg_iovlen = 1 }, MSG_NOSIGNAL);
	syscall(SYS_nanosleep, &(struct timespec){ 0, 1234 }, NULL);
}

/* The text, in a page that nothing has touched. */
static char *untouched(const char *text)
{
	const int fd = memfd_create("page", MFD_CLOEXEC);

	pwrite(fd, text, strlen(text) + 1, 0);
	return mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, 0);
}

static void use_untouched_pages(void)
{
	openat(AT_FDCWD, untouched("/absent/untouched"), O_RDONLY);
	execv(untouched("/bin/true"), (char *[]){ "true", untouched("untouched word"), "last", NULL });
}

/* Returns only once the thread is inside the call. */
static void wait_for_call(pid_t tid, int number)
{
	char path[64], text[16] = "";

	snprintf(path, sizeof(path), "/proc/self/task/%d/syscall", tid);
	while (atoi(text) != number) {
		const int fd = open(path, O_RDONLY);

		read(fd, text, sizeof(text) - 1);
		close(fd);
	}
}

static void *wake_main_thread(void *pipe_fds)
{
	wait_for_call(getpid(), SYS_readv);
	getppid();
	write(((int *)pipe_fds)[1], "x", 1);
	return NULL;
}

static void interrupt_a_call(void)
{
	pthread_t thread;
	int fds[2];
	char byte;

	pipe(fds);
	pthread_create(&thread, NULL, wake_main_thread, fds);
	readv(fds[0], &(struct iovec){ &byte, 1 }, 1);
	pthread_join(thread, NULL);
}

/* Makes the call itself, because libc's wrappers keep no frame pointer. */
__attribute__((noinline)) void descend(int depth)
{
	if (depth) {
		descend(depth - 1);
	} else {
#ifdef __x86_64__
		long number = SYS_getppid;

		__asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11", "memory");
#else
		getppid();
#endif
	}
	__asm__ volatile("");
}

__attribute__((noinline)) void touch_pages(volatile char *pages, long count)
{
	for (long i = 0; i < count; i++)
		pages[i * sysconf(_SC_PAGESIZE)] = 1;
}

/* Overflows the rings while the tracer, which is the parent, is stopped. */
static void outrun_the_tracer(void)
{
	getuid();
	kill(getppid(), SIGSTOP);
	for (int i = 0; i < 100000; i++)
		getgid();
	kill(getppid(), SIGCONT);
	while (access("finish", F_OK))
		getegid(), usleep(20000);
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	if (!strcmp(scene, "files")) {
		use_files();
	} else if (!strcmp(scene, "structures")) {
		use_structures();
	} else if (!strcmp(scene, "untouched")) {
		use_untouched_pages();
	} else if (!strcmp(scene, "interrupted")) {
		interrupt_a_call();
	} else if (!strcmp(scene, "stacks")) {
		descend(0);
		descend(20);
	} else if (!strcmp(scene, "faults")) {
		touch_pages(mmap(NULL, 1 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 7);
	} else if (!strcmp(scene, "outrun")) {
		outrun_the_tracer();
	} else if (!strcmp(scene, "idle")) {
		while (faccessat(AT_FDCWD, "finish", F_OK, 0))
			lseek(0, 0, SEEK_CUR), usleep(20000);
	} else {
		return 2;
	}
	return 0;
}
