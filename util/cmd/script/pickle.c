#include "util/cmd/script/pickle.h"

#include <endian.h>
#include <errno.h>
#include <sys/socket.h>

#include "util/base/text.h"

enum {
	OP_BYTES = 'B',
	OP_INT_32 = 'J',
	OP_TEXT = 'X',
	OP_RECALL = 'j',
	OP_PROTOCOL = 0x80,
	OP_LONG = 0x8a,
	OP_GLOBAL = 0x93,
	OP_REMEMBER = 0x94,
	OP_FRAME = 0x95,
};

#define PROTOCOL 4
#define FRAME_HEADER_SIZE (1 + sizeof(u64))

/* Text such as file names need not repeat, and the memo never forgets. */
#define MAX_COMMON_TEXTS 65536

/* Under a string's address. */
enum {
	KEY_CONSTANT,
	KEY_GLOBAL,
};

static inline void put_op_32(struct pickle *pickle, u8 op, u32 operand)
{
	char *at = outbuf__reserve(&pickle->out, 1 + sizeof(operand));

	operand = htole32(operand);
	*at = (char)op;
	memcpy(at + 1, &operand, sizeof(operand));
	pickle->out.size += 1 + sizeof(operand);
}

static void start_frame(struct pickle *pickle)
{
	pickle->out.size = 0;
	outbuf__putc(&pickle->out, (char)OP_FRAME);
	outbuf__put_u64(&pickle->out, 0);
}

void pickle__start(struct pickle *pickle)
{
	start_frame(pickle);
	outbuf__put(&pickle->out, (const u8[]){ OP_PROTOCOL, PROTOCOL }, 2);
}

void pickle__free(struct pickle *pickle)
{
	outbuf__free(&pickle->out);
	hashmap__free(&pickle->memo);
	interner__free(&pickle->texts);
}

int pickle__send(struct pickle *pickle, int socket)
{
	const u64 length = htole64(pickle->out.size - FRAME_HEADER_SIZE);

	memcpy(pickle->out.data + 1, &length, sizeof(length));
	for (size_t done = 0; length && done < pickle->out.size;) {
		const ssize_t sent = send(socket, pickle->out.data + done, pickle->out.size - done, MSG_NOSIGNAL);

		if (sent < 0 && errno != EINTR)
			return -1;
		done += (size_t)MAX(sent, 0);
	}
	start_frame(pickle);
	return 0;
}

/* Two's complement. Python reads eight bytes faster than nine, which only the upper half of u64 needs. */
static inline void put_long(struct pickle *pickle, u64 value, u8 size)
{
	char *at = outbuf__reserve(&pickle->out, 3 + sizeof(value));

	value = htole64(value);
	at[0] = (char)OP_LONG;
	at[1] = (char)size;
	memcpy(at + 2, &value, sizeof(value));
	at[2 + sizeof(value)] = 0;
	pickle->out.size += 2 + (size_t)size;
}

void pickle__signed(struct pickle *pickle, s64 value)
{
	if (value == (s32)value)
		put_op_32(pickle, OP_INT_32, (u32)value);
	else
		put_long(pickle, (u64)value, sizeof(value));
}

void pickle__unsigned(struct pickle *pickle, u64 value)
{
	if (value <= INT64_MAX)
		pickle__signed(pickle, (s64)value);
	else
		put_long(pickle, value, sizeof(value) + 1);
}

void pickle__bytes(struct pickle *pickle, const void *bytes, size_t size)
{
	put_op_32(pickle, OP_BYTES, (u32)size);
	outbuf__put(&pickle->out, bytes, size);
}

void pickle__bytearray(struct pickle *pickle, const void *bytes, size_t size)
{
	pickle__global(pickle, "builtins", "bytearray");
	pickle__bytes(pickle, bytes, size);
	pickle__op(pickle, PICKLE_TUPLE_1);
	pickle__op(pickle, PICKLE_CALL);
}

void pickle__text(struct pickle *pickle, const char *text, size_t length)
{
	struct outbuf *out = &pickle->out;

	put_op_32(pickle, OP_TEXT, 0);

	const size_t start = out->size;

	for (size_t at = 0, step; at < length; at += MAX(step, (size_t)1)) {
		u32 code;

		step = text_plain_prefix(text + at, length - at) ?: utf8_decode(text + at, length - at, &code);
		if (step)
			outbuf__put(out, text + at, step);
		else
			outbuf__printf(out, "\\x%02x", (u8)text[at]);
	}

	const u32 size = htole32((u32)(out->size - start));

	memcpy(out->data + start - sizeof(size), &size, sizeof(size));
}

bool pickle__recall(struct pickle *pickle, const void *owner, u64 key)
{
	const u64 number = hashmap__get(&pickle->memo, (uintptr_t)owner, key).number;

	if (number)
		put_op_32(pickle, OP_RECALL, (u32)number - 1);
	return number;
}

void pickle__remember(struct pickle *pickle, const void *owner, u64 key)
{
	hashmap__slot(&pickle->memo, (uintptr_t)owner, key)->number = ++pickle->memo_count;
	outbuf__putc(&pickle->out, (char)OP_REMEMBER);
}

void pickle__constant(struct pickle *pickle, const char *text)
{
	if (likely(pickle__recall(pickle, text, KEY_CONSTANT)))
		return;
	pickle__text(pickle, text, strlen(text));
	pickle__remember(pickle, text, KEY_CONSTANT);
}

void pickle__common_text(struct pickle *pickle, const char *text, size_t length)
{
	struct interner *texts = &pickle->texts;
	const s64 id = texts->values.count < MAX_COMMON_TEXTS ? (s64)interner__add(texts, text, length)
	                                                      : interner__find(texts, text, length);

	if (id < 0)
		pickle__text(pickle, text, length);
	else
		pickle__constant(pickle, interner__bytes(texts, (u32)id));
}

void pickle__global(struct pickle *pickle, const char *module, const char *name)
{
	if (likely(pickle__recall(pickle, name, KEY_GLOBAL)))
		return;
	pickle__constant(pickle, module);
	pickle__constant(pickle, name);
	outbuf__putc(&pickle->out, (char)OP_GLOBAL);
	pickle__remember(pickle, name, KEY_GLOBAL);
}
