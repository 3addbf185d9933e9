#include "util/runtime/jit/advice.h"

#include <fnmatch.h>

#include "util/base/base.h"

const char *jit_naming_advice(const char *binary)
{
	static const char node[] = "Run node with --perf-basic-prof.";
	static const char *const runtimes[][2] = {
		{ "libjvm.so", "Run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit." },
		{ "libcoreclr.so", "Run .NET with DOTNET_PerfMapEnabled=1." },
		{ "beam.smp", "Run erl with +JPperf map." },
		{ "libjulia-internal.so*", "Run julia with ENABLE_JITPROFILING=1." },
		{ "node", node },
		{ "nodejs", node },
		{ "libnode.so*", node },
	};

	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		if (!fnmatch(runtimes[i][0], binary, 0))
			return runtimes[i][1];
	}
	return NULL;
}
