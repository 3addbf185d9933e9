#include "util/cmd/trace/pointees.h"

#include <arpa/inet.h>
#include <linux/netlink.h>
#include <sys/un.h>

#include "util/base/text.h"
#include "util/bpf/copier-types.h"
#include "util/cmd/trace/constants.h"

/* Beyond the C1 controls, and not one of the marks that reorder or break a line. */
static bool is_harmless(u32 code)
{
	return code >= 0xa0 && !(code >= 0x200b && code <= 0x200f) && !(code >= 0x2028 && code <= 0x202e) &&
	       !(code >= 0x2066 && code <= 0x2069);
}

/* Octal, as short as the next character allows. */
static char *write_octal(char *at, u8 byte, bool digit_follows)
{
	if (digit_follows || byte >= 0100)
		*at++ = (char)('0' + (byte >> 6));
	if (digit_follows || byte >= 010)
		*at++ = (char)('0' + (byte >> 3 & 7));
	*at++ = (char)('0' + (byte & 7));
	return at;
}

void put_escaped(const char *bytes, size_t size, struct outbuf *out)
{
	static const char letters[] = { ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\' };
	char *at = outbuf__reserve(out, 4 * size);

	for (size_t i = 0, length; i < size; i += length) {
		const u8 byte = (u8)bytes[i];
		u32 code = 0;

		length = 1;
		if (byte < sizeof(letters) && letters[byte]) {
			*at++ = '\\';
			*at++ = letters[byte];
		} else if (byte >= ' ' && byte <= '~') {
			*at++ = (char)byte;
		} else if (byte > 0x7f && utf8_decode(bytes + i, size - i, &code) && is_harmless(code)) {
			length = utf8_decode(bytes + i, size - i, &code);
			at = mempcpy(at, bytes + i, length);
		} else {
			*at++ = '\\';
			at = write_octal(at, byte, i + 1 < size && bytes[i + 1] >= '0' && bytes[i + 1] <= '7');
		}
	}
	out->size = (size_t)(at - out->data);
}

void put_quoted(const char *bytes, size_t size, bool is_cut, struct outbuf *out)
{
	outbuf__putc(out, '"');
	put_escaped(bytes, size, out);
	outbuf__putc(out, '"');
	if (is_cut)
		outbuf__puts(out, "...");
}

bool put_string(UNUSED const struct call *call, const struct contents *contents, struct outbuf *out)
{
	put_quoted(contents->bytes.data, contents->bytes.size, contents->is_cut, out);
	return true;
}

bool put_iovec(const struct call *call, const struct contents *contents, struct outbuf *out)
{
	outbuf__putc(out, '[');
	put_string(call, contents, out);
	outbuf__puts(out, call->arguments[2] > 1 ? ", ...]" : "]");
	return true;
}

bool put_message(const struct call *call, const struct contents *contents, struct outbuf *out)
{
	outbuf__puts(out, "{ .iov[0]: ");
	put_string(call, contents, out);
	outbuf__puts(out, " }");
	return true;
}

bool put_argv(UNUSED const struct call *call, const struct contents *contents, struct outbuf *out)
{
	const struct outbuf *words = &contents->bytes;

	outbuf__putc(out, '[');
	for (size_t at = 0, length; at < words->size; at += length + 1) {
		length = strnlen(words->data + at, words->size - at);
		outbuf__puts(out, at ? ", " : "");
		put_quoted(words->data + at, length, length == LONGEST_COPIED_WORD - 1, out);
	}
	outbuf__puts(out, contents->is_cut || contents->is_partial ? ", ...]" : "]");
	return true;
}

static void put_internet_address(int family, in_port_t port, const void *address, struct outbuf *out)
{
	char text[INET6_ADDRSTRLEN];

	outbuf__printf(out, ", port: %u, addr: %s", ntohs(port), inet_ntop(family, address, text, sizeof(text)));
}

/* An abstract name starts with a NUL, and all its bytes count. */
static void put_socket_path(const char *path, size_t size, struct outbuf *out)
{
	outbuf__puts(out, *path ? ", path: " : ", path: @");
	put_quoted(path + !*path, *path ? strnlen(path, size) : size - 1, false, out);
}

bool put_sockaddr(UNUSED const struct call *call, const struct contents *contents, struct outbuf *out)
{
	union {
		struct sockaddr_storage any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
		struct sockaddr_un local;
		struct sockaddr_nl netlink;
	} address = { 0 };
	const size_t size = MIN(contents->bytes.size, sizeof(address.local));

	if (size < sizeof(sa_family_t))
		return false;
	memcpy(&address, contents->bytes.data, size);
	outbuf__puts(out, "{ .family: ");
	constants__put(constants__of(ARG_FAMILY), address.any.ss_family, out);
	if (address.any.ss_family == AF_INET && size >= sizeof(address.v4))
		put_internet_address(AF_INET, address.v4.sin_port, &address.v4.sin_addr, out);
	else if (address.any.ss_family == AF_INET6 && size >= offsetof(struct sockaddr_in6, sin6_scope_id))
		put_internet_address(AF_INET6, address.v6.sin6_port, &address.v6.sin6_addr, out);
	else if (address.any.ss_family == AF_LOCAL && size > sizeof(sa_family_t))
		put_socket_path(address.local.sun_path, size - sizeof(sa_family_t), out);
	else if (address.any.ss_family == AF_NETLINK && size >= sizeof(address.netlink))
		outbuf__printf(out, ", pid: %u, groups: %#x", address.netlink.nl_pid, address.netlink.nl_groups);
	outbuf__puts(out, " }");
	return true;
}

size_t syscall__time_size(const struct syscall *syscall)
{
	return syscall->abi->word_size == sizeof(u32) && !ends_with(syscall->name, "_time64") ? sizeof(u32)
	                                                                                      : sizeof(u64);
}

static bool put_times(const struct call *call, const struct contents *contents, const char *unit, struct outbuf *out)
{
	const size_t width = syscall__time_size(call->syscall), count = contents->bytes.size / (2 * width);

	outbuf__puts(out, count > 1 ? "[" : "");
	for (size_t i = 0; i < 2 * count; i++) {
		const char *member = contents->bytes.data + i * width;

		outbuf__puts(out, i % 2 ? unit : i ? ", { .tv_sec: " : "{ .tv_sec: ");
		outbuf__put_signed(out, width == sizeof(u32) ? (s32)load_u32(member) : (s64)load_u64(member), 0);
		outbuf__puts(out, i % 2 ? " }" : "");
	}
	outbuf__puts(out, count > 1 ? "]" : "");
	return count;
}

bool put_timespecs(const struct call *call, const struct contents *contents, struct outbuf *out)
{
	return put_times(call, contents, ", .tv_nsec: ", out);
}

bool put_timeval(const struct call *call, const struct contents *contents, struct outbuf *out)
{
	return put_times(call, contents, ", .tv_usec: ", out);
}

bool put_open_how(const struct call *call, const struct contents *contents, struct outbuf *out)
{
	const char *how = contents->bytes.data;

	if (contents->bytes.size < 3 * sizeof(u64))
		return false;
	outbuf__puts(out, "{ .flags: ");
	put_open_flags(call->syscall->abi, (u32)load_u64(how), out);
	outbuf__puts(out, ", .mode: ");
	put_mode((u32)load_u64(how + sizeof(u64)), out);
	outbuf__puts(out, ", .resolve: ");
	put_hex(load_u64(how + 2 * sizeof(u64)), out);
	outbuf__puts(out, " }");
	return true;
}

bool put_fd_pair(UNUSED const struct call *call, const struct contents *contents, struct outbuf *out)
{
	if (contents->bytes.size < 2 * sizeof(u32))
		return false;
	outbuf__printf(out, "[%d, %d]", (s32)load_u32(contents->bytes.data),
	               (s32)load_u32(contents->bytes.data + sizeof(u32)));
	return true;
}
