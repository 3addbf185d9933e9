#include "util/record/private-recording.h"

#include "util/perf-data/format.h"

static int remove_all(void *context, UNUSED struct error *err)
{
	const struct private_recording *self = context;

	unlink(self->path);
	rmdir(self->folder);
	return 0;
}

int private_recording__init(struct private_recording *self, const char *command, const char *other_way,
                            struct error *err)
{
	const char *tmpdir = getenv("TMPDIR");

	self->folder = xasprintf("%s/perf-%s.XXXXXX", tmpdir && *tmpdir ? tmpdir : "/tmp", command);
	if (!mkdtemp(self->folder)) {
		error__format_errno(err, "cannot make a folder for the recording, %s", self->folder);
		error__append(err, ". Set TMPDIR, or %s.", other_way);
		return -1;
	}
	self->path = xasprintf("%s/" DEFAULT_RECORDING, self->folder);
	return watchdog__start(&self->watchdog, remove_all, self, err);
}

void private_recording__free(struct private_recording *self)
{
	if (self->path)
		rmdir(self->folder);
	watchdog__dismiss(&self->watchdog);
	free(self->folder);
	free(self->path);
}
