#include "util/cmd/trace/decoders.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/socket.h>

#include "util/cmd/trace/constants.h"
#include "util/cmd/trace/files.h"
#include "util/cmd/trace/pointees.h"
#include "util/resolve/variables.h"

#define TEMPORARY_FILE (O_TMPFILE & ~O_DIRECTORY)

typedef void value_fn(const struct call *call, int index, struct outbuf *out);

/* With neither function, the argument is a named constant. */
struct argument_decoder {
	value_fn *put;
	pointee_fn *put_pointee;
	bool is_wide;    /* the kernel looks at more than its low 32 bits */
	bool shows_zero; /* as do constants that are a choice */
	bool (*is_used)(const struct call *call, int index);

	enum copy_kind copy;
	u8 copy_limit;
	bool size_follows; /* in the next argument */
};

static void decode_int(const struct call *call, int index, struct outbuf *out)
{
	outbuf__put_signed(out, (s32)call->arguments[index], 0);
}

static void decode_uint(const struct call *call, int index, struct outbuf *out)
{
	outbuf__put_unsigned(out, (u32)call->arguments[index], 0, ' ');
}

static void decode_long(const struct call *call, int index, struct outbuf *out)
{
	const u64 value = call->arguments[index];

	outbuf__put_signed(out, call->syscall->abi->word_size == sizeof(u32) ? (s32)value : (s64)value, 0);
}

static void decode_size(const struct call *call, int index, struct outbuf *out)
{
	outbuf__put_unsigned(out, call->arguments[index], 0, ' ');
}

static void decode_hex(const struct call *call, int index, struct outbuf *out)
{
	put_hex(call->arguments[index], out);
}

static void decode_hex32(const struct call *call, int index, struct outbuf *out)
{
	put_hex((u32)call->arguments[index], out);
}

static void decode_fd(const struct call *call, int index, struct outbuf *out)
{
	const int fd = (s32)call->arguments[index];

	outbuf__put_signed(out, fd, 0);
	file__put(call->syscall->signature->role == ROLE_CLOSES ? call->closed : files__get(call->files, fd), out);
}

static void decode_dirfd(const struct call *call, int index, struct outbuf *out)
{
	if ((s32)call->arguments[index] == AT_FDCWD)
		outbuf__puts(out, "CWD");
	else
		decode_fd(call, index, out);
}

static void decode_mode(const struct call *call, int index, struct outbuf *out)
{
	put_mode((u16)call->arguments[index], out);
}

static void decode_open_flags(const struct call *call, int index, struct outbuf *out)
{
	put_open_flags(call->syscall->abi, (u32)call->arguments[index], out);
}

static void decode_signal(const struct call *call, int index, struct outbuf *out)
{
	put_signal((u32)call->arguments[index], out);
}

static void decode_socket_option(const struct call *call, int index, struct outbuf *out)
{
	if ((u32)call->arguments[index - 1] == SOL_SOCKET)
		constants__put(constants__of(ARG_SOCKET_OPTION), (u32)call->arguments[index], out);
	else
		decode_int(call, index, out);
}

static void decode_futex(const struct call *call, int index, struct outbuf *out)
{
	put_hex(call->arguments[index], out);
	if (!call->variable)
		return;
	outbuf__putc(out, '<');
	put_variable(call->variable, call->variable_offset, out);
	outbuf__putc(out, '>');
}

static bool maps_a_file(const struct call *call, int index)
{
	return (s32)call->arguments[index] != -1;
}

static bool creates_a_file(const struct call *call, int index)
{
	return call->arguments[index - 1] & (O_CREAT | TEMPORARY_FILE);
}

/* The other operations pass a count there, or nothing. */
static bool futex_waits(const struct call *call)
{
	const int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;

	return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET || operation == FUTEX_WAIT_REQUEUE_PI ||
	       operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI2;
}

static bool decode_futex_time(const struct call *call, const struct contents *contents, struct outbuf *out)
{
	return futex_waits(call) && put_timespecs(call, contents, out);
}

#define POINTER(function, kind, ...)                                                                                   \
	{                                                                                                              \
		.put = decode_hex, .put_pointee = (function), .is_wide = true, .copy = COPY_##kind, __VA_ARGS__        \
	}

static const struct argument_decoder decoders[ARG_TYPE_COUNT] = {
	[ARG_INT] = { .put = decode_int },
	[ARG_UINT] = { .put = decode_uint },
	[ARG_LONG] = { decode_long, .is_wide = true },
	[ARG_SIZE] = { decode_size, .is_wide = true },
	[ARG_HEX] = { decode_hex, .is_wide = true },
	[ARG_HEX32] = { .put = decode_hex32 },
	[ARG_ID] = { decode_int, .shows_zero = true },
	[ARG_FD] = { decode_fd, .shows_zero = true },
	[ARG_DIRFD] = { decode_dirfd, .shows_zero = true },
	[ARG_MAP_FD] = { decode_fd, .is_used = maps_a_file },
	[ARG_MODE] = { decode_mode, .shows_zero = true },
	[ARG_CREATE_MODE] = { decode_mode, .shows_zero = true, .is_used = creates_a_file },
	[ARG_OPEN_FLAGS] = { .put = decode_open_flags },
	[ARG_SIGNAL] = { decode_signal, .shows_zero = true },
	[ARG_SOCKET_OPTION] = { .put = decode_socket_option },
	[ARG_FUTEX] = { decode_futex, .is_wide = true },
	[ARG_STRING] = POINTER(put_string, STRING, ),
	[ARG_BUFFER] = POINTER(put_string, BYTES, .copy_limit = SHOWN_BYTES, .size_follows = true),
	[ARG_IOVEC] = POINTER(put_iovec, IOVEC, .copy_limit = SHOWN_BYTES, .size_follows = true),
	[ARG_MESSAGE] = POINTER(put_message, MESSAGE, .copy_limit = SHOWN_BYTES),
	[ARG_ARGV] = POINTER(put_argv, WORDS, ),
	[ARG_SOCKADDR] =
		POINTER(put_sockaddr, BYTES, .copy_limit = sizeof(struct sockaddr_storage), .size_follows = true),
	[ARG_TIMESPEC] = POINTER(put_timespecs, BYTES, .copy_limit = 2 * sizeof(u64)),
	[ARG_TIMESPECS] = POINTER(put_timespecs, BYTES, .copy_limit = 4 * sizeof(u64)),
	[ARG_FUTEX_TIME] = POINTER(decode_futex_time, BYTES, .copy_limit = 2 * sizeof(u64)),
	[ARG_TIMEVAL] = POINTER(put_timeval, BYTES, .copy_limit = 2 * sizeof(u64)),
	[ARG_OPEN_HOW] = POINTER(put_open_how, BYTES, .copy_limit = 3 * sizeof(u64)),
	[ARG_FD_PAIR] = POINTER(put_fd_pair, RESULT, .copy_limit = 2 * sizeof(u32)),
};

struct copy_order syscall__copy_order(const struct syscall *syscall, int index)
{
	const enum argument_type type = syscall->signature->parameters[index].type;
	const struct argument_decoder *decoder = &decoders[type];
	const bool is_halved =
		type >= ARG_TIMESPEC && type <= ARG_TIMEVAL && syscall__time_size(syscall) == sizeof(u32);

	return (struct copy_order){
		.kind = decoder->copy,
		.argument = (u8)index,
		.size_argument = decoder->size_follows ? (u8)(index + 1) : SYSCALL_ARGUMENTS,
		.limit = is_halved ? decoder->copy_limit / 2 : decoder->copy_limit,
	};
}

static bool is_worth_showing(const struct call *call, int index, enum argument_type type)
{
	const struct argument_decoder *decoder = &decoders[type];
	const u64 value = decoder->is_wide ? call->arguments[index] : (u32)call->arguments[index];

	return (value || decoder->shows_zero || constants__of(type)->choices) &&
	       (!decoder->is_used || decoder->is_used(call, index));
}

static void put_call(const struct call *call, bool contents_only, struct outbuf *out)
{
	const struct signature *signature = call->syscall->signature;
	bool is_first = true;

	syscall__put_name(call->syscall, call->number, out);
	outbuf__putc(out, '(');
	for (int i = 0; signature__has(signature, i); i++) {
		const struct parameter *parameter = &signature->parameters[i];
		const struct argument_decoder *decoder = &decoders[parameter->type];
		const struct contents *contents = decoder->put_pointee ? call__contents(call, i) : NULL;

		if (contents_only ? !contents : !is_worth_showing(call, i, parameter->type))
			continue;
		if (!is_first)
			outbuf__puts(out, ", ");
		is_first = false;
		outbuf__puts(out, parameter->name);
		outbuf__puts(out, ": ");
		if (contents && decoder->put_pointee(call, contents, out))
			continue;
		if (decoder->put)
			decoder->put(call, i, out);
		else
			constants__put(constants__of(parameter->type), (u32)call->arguments[i], out);
	}
	outbuf__putc(out, ')');
}

void call__put(const struct call *call, struct outbuf *out)
{
	put_call(call, false, out);
}

void call__put_contents(struct call *call, struct outbuf *out)
{
	for (int i = 0; i < SYSCALL_ARGUMENTS; i++)
		call->arguments[i] = call->contents[i].pointer;
	put_call(call, true, out);
}

void call__put_result(const struct call *call, s64 result, struct outbuf *out)
{
	const char *name = is_error(result) ? errno_name((int)-result) : NULL;

	if (name) {
		outbuf__puts(out, "-1 ");
		outbuf__puts(out, name);
		outbuf__puts(out, " (");
		outbuf__puts(out, errno_text((int)-result));
		outbuf__putc(out, ')');
	} else if (is_error(result)) {
		outbuf__printf(out, "-1 (errno %d)", (int)-result);
	} else if (call->syscall->signature->role == ROLE_CONTROLS_FD && (u32)call->arguments[1] == F_GETFL) {
		put_hex((u64)result, out);
		outbuf__puts(out, " (flags: ");
		put_open_flags(call->syscall->abi, (u32)result, out);
		outbuf__putc(out, ')');
	} else if (call->syscall->signature->role == ROLE_MAPS) {
		put_hex(call->syscall->abi->word_size == sizeof(u32) ? (u32)result : (u64)result, out);
	} else {
		outbuf__put_signed(out, result, 0);
	}
}
