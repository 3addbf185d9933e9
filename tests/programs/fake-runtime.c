/* Exports what marks a runtime, as a version that perf does not know. It is built with -rdynamic. */
#include <stdint.h>
#include <sys/mman.h>
#include <time.h>

#ifdef PYTHON
const unsigned long Py_Version = PYTHON;
char _PyRuntime[4096] = "xdebugpy\0\0\0\0\0\0\0\0\1", PyCode_Type[512] = "type";

void PyEval_EvalCode(void);
void _PyEval_EvalFrameDefault(void);

void PyEval_EvalCode(void)
{
}

void _PyEval_EvalFrameDefault(void)
{
}
#else
static const int version = JAVA;
static const void *const entries[12] = { "Abstract_VM_Version", "_vm_major_version", "int", (void *)1, 0, &version };
const void *const gHotSpotVMStructs = entries, *const gHotSpotVMTypes = entries + 6;
#endif

/* Spends its time in generated code: x86-64's `dec edi; jnz; ret`. */
int main(void)
{
	uint64_t *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	*code = 0xc3fc75cfff;
	while (clock() < CLOCKS_PER_SEC / 5)
		((void (*)(int))code)(1000000);
	return 0;
}
