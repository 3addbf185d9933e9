/* The system calls that the I/O lanes show. */
#include "util/base/text.h"
#include "util/cmd/timechart/chart.h"

const struct io_call io_calls[] = {
	{ "read", SLICE_READ },        { "readv", SLICE_READ },       { "pread64", SLICE_READ },
	{ "preadv", SLICE_READ },      { "preadv2", SLICE_READ },     { "write", SLICE_WRITE },
	{ "writev", SLICE_WRITE },     { "pwrite64", SLICE_WRITE },   { "pwritev", SLICE_WRITE },
	{ "pwritev2", SLICE_WRITE },   { "recvfrom", SLICE_RECEIVE }, { "recvmsg", SLICE_RECEIVE },
	{ "recvmmsg", SLICE_RECEIVE }, { "sendto", SLICE_SEND },      { "sendmsg", SLICE_SEND },
	{ "sendmmsg", SLICE_SEND },    { "sync", SLICE_SYNC },        { "sync_file_range", SLICE_SYNC },
	{ "fsync", SLICE_SYNC },       { "fdatasync", SLICE_SYNC },   { "msync", SLICE_SYNC },
	{ "poll", SLICE_POLL },        { "ppoll", SLICE_POLL },       { "select", SLICE_POLL },
	{ "pselect6", SLICE_POLL },    { "epoll_wait", SLICE_POLL },  { "epoll_pwait", SLICE_POLL },
	{ NULL, SLICE_KINDS },
};

const struct io_call *io_call__of(const struct tracepoint *tracepoint, bool *is_entry)
{
	const char *entered = after_prefix(tracepoint__name(tracepoint), "syscalls:sys_enter_");
	const char *name = entered ? entered : after_prefix(tracepoint__name(tracepoint), "syscalls:sys_exit_");

	*is_entry = entered;
	for (const struct io_call *call = io_calls; name && call->name; call++) {
		if (!strcmp(call->name, name))
			return call;
	}
	return NULL;
}
