#include "util/cmd/script/interpreter.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "arch/syscalls.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/cmd/script/embedded.h"
#include "util/cmd/script/pickle.h"

/* -c puts the current folder on the path, where a stray pickle.py would be found. */
static const char bootstrap[] = "import sys; sys.path[:] = filter(None, sys.path); import pickle; "
				"stream = open(int(sys.argv[1]), 'rb'); sources, names = pickle.load(stream); "
				"exec(compile(sources['perf_runner'], '<perf_runner>', 'exec')); "
				"main(stream, sources, names, sys.argv[2:])";

static int spawn(struct interpreter *python, int socket, const char *script, char *const *arguments)
{
	auto_free char *socket_text = xasprintf("%d", socket);
	const char *const start[] = { python->program, "-c", bootstrap, socket_text, script };
	auto_vec VEC(const char *) words = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(start); i++)
		vec_push(&words, start[i]);
	do
		vec_push(&words, *arguments);
	while (*arguments++);

	return posix_spawnp(&python->pid, python->program, NULL, NULL, (char *const *)words.items, environ);
}

/* Scripts append a folder below it to their path. Nothing can lie below a file, so they get our modules. */
static void provide_exec_path(void)
{
	auto_free char *self = realpath("/proc/self/exe", NULL);

	setenv("PERF_EXEC_PATH", self ?: "/dev/null", false);
}

static void put_syscall_names(struct pickle *pickle, const char *machine)
{
	const struct syscall_arch *arch = syscall_arch__find(machine);
	const struct syscall_abi *abi = arch ? arch->abis[ABI_NATIVE] : NULL;

	pickle__op(pickle, PICKLE_MARK);
	for (u32 number = 0; abi && number < abi->count; number++) {
		if (!abi->names[number])
			continue;
		pickle__unsigned(pickle, number);
		pickle__constant(pickle, abi->names[number]);
	}
	pickle__op(pickle, PICKLE_DICT);
}

static int send_modules(int socket, const char *machine)
{
	auto_struct(pickle) pickle = { 0 };

	pickle__start(&pickle);
	pickle__op(&pickle, PICKLE_MARK);
	pickle__op(&pickle, PICKLE_MARK);
	for (const struct python_module *module = python_modules; module->name; module++)
		pickle__constant_item(&pickle, module->name, module->source);
	pickle__op(&pickle, PICKLE_DICT);
	put_syscall_names(&pickle, machine);
	pickle__op(&pickle, PICKLE_TUPLE);
	pickle__op(&pickle, PICKLE_STOP);

	return pickle__send(&pickle, socket);
}

static bool receive_functions(struct interpreter *python)
{
	auto_free char *text = read_fd(python->socket, NULL);
	char *rest = text;

	while (rest && *rest && *rest != '\n') {
		char *line = strsep(&rest, "\n");
		const char *name = strsep(&line, " ");
		int arguments;

		if (line && parse_int(line, &arguments))
			vec_push(&python->functions, (struct script_function){ xstrdup(name), arguments });
	}
	return rest && *rest;
}

int interpreter__start(struct interpreter *python, const char *script, char *const *arguments, const char *machine,
                       struct error *err)
{
	const char *chosen = getenv("PYTHON");
	sigset_t interrupt;
	int sockets[2];

	*python = (struct interpreter){ .program = chosen && *chosen ? chosen : default_python };
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets))
		return error__errno(err, "cannot make a socket for Python");
	fcntl(sockets[0], F_SETFD, FD_CLOEXEC);
	provide_exec_path();
	signal(SIGCHLD, SIG_DFL);

	const int code = spawn(python, sockets[1], script, arguments);

	close(sockets[1]);
	if (code) {
		close(sockets[0]);
		return error__set(err, "cannot run %s: %s. Install Python 3, or name an interpreter in PYTHON.",
		                  python->program, strerror(code));
	}
	sigemptyset(&interrupt);
	sigaddset(&interrupt, SIGINT);
	pthread_sigmask(SIG_BLOCK, &interrupt, &python->saved_mask);
	python->socket = sockets[0];
	python->is_ready = !send_modules(python->socket, machine) && receive_functions(python);
	return 0;
}

const struct script_function *interpreter__function(const struct interpreter *python, const char *name)
{
	vec_for_each(function, &python->functions) {
		if (!strcmp(function->name, name))
			return function;
	}
	return NULL;
}

bool interpreter__is_interrupted(void)
{
	sigset_t pending;

	return !sigpending(&pending) && sigismember(&pending, SIGINT);
}

int interpreter__finish(struct interpreter *python, struct error *err)
{
	int status = 0;

	close(python->socket);
	TEMP_FAILURE_RETRY(waitpid(python->pid, &status, 0));
	vec_for_each(function, &python->functions)
		free(function->name);
	vec_free(&python->functions);

	/* A SIGINT that was held back ends us here, now that the script has had its last word. */
	pthread_sigmask(SIG_SETMASK, &python->saved_mask, NULL);
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	return error__set_code(err, WTERMSIG(status) == SIGPIPE ? EPIPE : 0,
	                       "%s ended with a signal while it ran the script: %s.", python->program,
	                       strsignal(WTERMSIG(status)));
}
