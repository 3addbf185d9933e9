/* Runs a script through libpython, from a thread of its own. It declares what it calls, so it needs no headers. */
#include <pthread.h>

int Py_BytesMain(int argc, char **argv);

/* As PyCode_Check() does, this makes the linker copy the type into the program. */
extern char PyCode_Type[];

struct call {
	int argc, status;
	char **argv;
};

static __attribute__((noinline)) void *embedding_thread(void *argument)
{
	struct call *call = argument;

	call->status = Py_BytesMain(call->argc, call->argv);
	return NULL;
}

int main(int argc, char **argv)
{
	struct call call = { argc, 1 + *(volatile char *)PyCode_Type, argv };
	pthread_t thread;

	return pthread_create(&thread, NULL, embedding_thread, &call) || pthread_join(thread, NULL) || call.status;
}
