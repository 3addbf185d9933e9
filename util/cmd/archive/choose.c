#include <sys/stat.h>

#include "util/base/file.h"
#include "util/cmd/archive/archive.h"

/* Scripts often run with an empty pipe on stdin, which is no list. */
static int read_list(struct dsos *dsos, binary_vec *binaries, bool *given, struct error *err)
{
	struct stat status;
	size_t size;

	if (fstat(STDIN_FILENO, &status) || !(S_ISFIFO(status.st_mode) || S_ISREG(status.st_mode)))
		return 0;

	auto_free char *text = read_fd(STDIN_FILENO, &size);

	if (!text)
		return error__errno(err, "cannot read the list on stdin");
	*given = size;
	return binaries__parse(binaries, text, dsos, err);
}

/* A list cannot name JIT maps or files without a build id. If it is the default recording's, that can. */
static void complete_list(const struct session_options *options, struct dsos *dsos, binary_vec *binaries)
{
	binary_vec recorded = { 0 };
	struct error ignored;

	if (!binaries__of_recording(&recorded, DEFAULT_RECORDING, options, dsos, true, &ignored) &&
	    binaries__same_ids(binaries, &recorded)) {
		vec_free(binaries);
		*binaries = recorded;
	} else {
		vec_free(&recorded);
	}
}

int archive__choose_binaries(const char *named, const struct session_options *options, struct dsos *dsos,
                             binary_vec *binaries, struct error *err)
{
	bool listed = false;

	if (!named && read_list(dsos, binaries, &listed, err))
		return -1;
	if (!listed)
		return binaries__of_recording(binaries, named ?: DEFAULT_RECORDING, options, dsos, true, err);
	complete_list(options, dsos, binaries);
	return 0;
}
