#include "util/cmd/trace/printer.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/cmd/trace/decoders.h"
#include "util/cmd/trace/lines.h"

#define CALL_COLUMNS 69

/* Contents follow their entry at once, unless a page has to be read first. */
#define LONGEST_WAIT_FOR_CONTENTS (100 * NSEC_PER_MSEC)

int trace_printer__open(struct trace_printer *printer, struct error *err)
{
	const char *path = printer->options->output;
	struct stat status;

	printer->fd = path ? STDOUT_FILENO : STDERR_FILENO;
	if (!path || !strcmp(path, "-"))
		return 0;

	/* Paths and written bytes are as private as the traced program's. */
	if (!lstat(path, &status) && !S_ISREG(status.st_mode))
		printer->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	else if (output__create(&printer->file, path, err) || output__publish(&printer->file, err))
		return -1;
	else
		printer->fd = fcntl(printer->file.fd, F_DUPFD_CLOEXEC, 3);
	return printer->fd < 0 ? error__errno(err, "cannot write %s", path) : 0;
}

int trace_printer__flush(struct trace_printer *printer, struct error *err)
{
	return printer->out.size ? outbuf__flush(&printer->out, printer->fd, err) : 0;
}

void trace_printer__close(struct trace_printer *printer)
{
	if (printer->fd > STDERR_FILENO)
		close(printer->fd);
	output__close(&printer->file);
	outbuf__free(&printer->out);
	vec_free(&printer->waiting);
}

static bool begin_line(struct trace_printer *printer, struct traced_thread *thread, u64 time, u64 duration)
{
	if (trace_printer__is_full(printer))
		return false;
	if (unlikely(!thread->label.size)) {
		if (tristate__or(printer->options->comms, true))
			outbuf__put_name_between(&thread->label, "", thread->comm, "/");
		outbuf__printf(&thread->label, "%d ", thread->tid);
	}
	printer->lines++;
	put_times_column(time == UNKNOWN_TIME ? time : time - MIN(time, printer->base_time),
	                 printer->options->shows_cpus ? thread->cpu : -1, duration, &printer->out);
	outbuf__put(&printer->out, thread->label.data, thread->label.size);
	return true;
}

static u8 contents_due(const struct call *call)
{
	u8 due = 0;

	for (int i = 0; call->syscall->copied >> i; i++) {
		if (call->arguments[i] && (!call__contents(call, i) || call->contents[i].is_partial))
			due |= (u8)BIT(i);
	}
	return due & call->syscall->copied;
}

static void put_call(struct trace_printer *printer, struct traced_thread *thread)
{
	thread->call.files = traced_threads__files(printer->threads, thread->pid);
	call__put(&thread->call, &printer->out);
}

static void pad_call(struct outbuf *out, size_t start)
{
	outbuf__fill(out, ' ', CALL_COLUMNS - (s64)(out->size - start));
}

static void print_entry(struct trace_printer *printer, struct traced_thread *thread)
{
	thread->entry_printed = true;
	thread->printed_without = contents_due(&thread->call);
	if (!begin_line(printer, thread, thread->entry_time, UNKNOWN_TIME))
		return;

	const size_t start = printer->out.size;

	put_call(printer, thread);
	pad_call(&printer->out, start);
	outbuf__puts(&printer->out, " ...\n");
}

void trace_printer__hold_entry(struct trace_printer *printer, struct traced_thread *thread)
{
	vec_push(&printer->waiting, thread);
}

static bool stop_waiting(struct trace_printer *printer, const struct traced_thread *thread)
{
	struct traced_thread **waiting = printer->waiting.items;

	for (size_t i = printer->waiting.count; i--;) {
		if (waiting[i] != thread)
			continue;
		for (printer->waiting.count--; i < printer->waiting.count; i++)
			waiting[i] = waiting[i + 1];
		return true;
	}
	return false;
}

void trace_printer__abandon_entry(struct trace_printer *printer, struct traced_thread *thread)
{
	if (!stop_waiting(printer, thread))
		return;
	trace_printer__release_entries(printer, thread->entry_time, thread->entry_time);
	print_entry(printer, thread);
}

void trace_printer__release_entries(struct trace_printer *printer, u64 time, u64 now)
{
	size_t kept = 0;

	vec_for_each(each, &printer->waiting) {
		struct traced_thread *thread = *each;

		if (thread->entry_time > time ||
		    (now - thread->entry_time < LONGEST_WAIT_FOR_CONTENTS && contents_due(&thread->call)))
			printer->waiting.items[kept++] = thread;
		else
			print_entry(printer, thread);
	}
	printer->waiting.count = kept;
}

/* The arguments are repeated if more is known of them now. */
static void put_continuation(struct trace_printer *printer, struct traced_thread *thread)
{
	struct call *call = &thread->call;

	outbuf__puts(&printer->out, " ... [continued]: ");
	if (!thread->in_call) {
		call__put_contents(call, &printer->out);
	} else if (thread->printed_without & ~contents_due(call)) {
		put_call(printer, thread);
	} else {
		syscall__put_name(call->syscall, call->number, &printer->out);
		outbuf__puts(&printer->out, "()");
	}
	outbuf__putc(&printer->out, ')');
}

bool trace_printer__begin_result(struct trace_printer *printer, struct traced_thread *thread, u64 now, u64 duration)
{
	const bool is_joined = thread->in_call && !thread->entry_printed;

	stop_waiting(printer, thread);
	trace_printer__release_entries(printer, is_joined ? thread->entry_time : now, now);
	if (!begin_line(printer, thread, thread->in_call ? thread->entry_time : UNKNOWN_TIME, duration))
		return false;

	const size_t start = printer->out.size;

	if (is_joined)
		put_call(printer, thread);
	else
		put_continuation(printer, thread);
	pad_call(&printer->out, start);
	outbuf__puts(&printer->out, " = ");
	return true;
}

bool trace_printer__begin_event(struct trace_printer *printer, struct traced_thread *thread, u64 now, u64 duration)
{
	trace_printer__release_entries(printer, now, now);
	return begin_line(printer, thread, now, duration);
}
