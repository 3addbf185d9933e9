/*
 * Writes Python's pickle format, protocol 4. A pickle is a program for a stack machine that can call functions, so
 * one long pickle calls a script's handlers from the unpickler's C loop, with no Python code in between. A value that
 * repeats is put into the machine's memo once, and from then on named by its number.
 */
#pragma once

#include "util/base/interner.h"
#include "util/base/outbuf.h"

/* Each comment gives the operands on the stack, then the result. */
enum pickle_op {
	PICKLE_MARK = '(',
	PICKLE_STOP = '.', /* the value of the whole pickle */
	PICKLE_POP = '0',
	PICKLE_NONE = 'N',
	PICKLE_CALL = 'R', /* function, tuple -> result */
	PICKLE_EMPTY_LIST = ']',
	PICKLE_DICT = 'd',     /* mark, key, value, ... -> dict */
	PICKLE_LIST = 'l',     /* mark, item, ... -> list */
	PICKLE_TUPLE = 't',    /* mark, item, ... -> tuple */
	PICKLE_TUPLE_1 = 0x85, /* item -> tuple */
	PICKLE_TRUE = 0x88,
	PICKLE_FALSE = 0x89,
};

/* A zeroed one is ready for pickle__start(). */
struct pickle {
	struct outbuf out;
	struct hashmap memo; /* the caller's keys, to memo numbers plus one */
	u32 memo_count;
	struct interner texts;
};

void pickle__start(struct pickle *pickle);
void pickle__free(struct pickle *pickle);

/* Sends what was written as one frame, which Python reads whole. Sets errno on failure. */
int pickle__send(struct pickle *pickle, int socket);

static inline void pickle__op(struct pickle *pickle, enum pickle_op op)
{
	outbuf__putc(&pickle->out, (char)op);
}

static inline void pickle__bool(struct pickle *pickle, bool value)
{
	pickle__op(pickle, value ? PICKLE_TRUE : PICKLE_FALSE);
}

void pickle__unsigned(struct pickle *pickle, u64 value);
void pickle__signed(struct pickle *pickle, s64 value);
void pickle__bytes(struct pickle *pickle, const void *bytes, size_t size);
void pickle__bytearray(struct pickle *pickle, const void *bytes, size_t size);

/* A str. A byte that is part of no UTF-8 character becomes the four characters \xNN. */
void pickle__text(struct pickle *pickle, const char *text, size_t length);

/* The same for text that is likely to come again. */
void pickle__common_text(struct pickle *pickle, const char *text, size_t length);

/* The same, faster, for a string that stays at its address, unchanged, for as long as the pickle is written. */
void pickle__constant(struct pickle *pickle, const char *text);

/* A variable of a module. `name` is constant in the same way. */
void pickle__global(struct pickle *pickle, const char *module, const char *name);

/*
 * pickle__remember() files the value on top of the stack under a key, and pickle__recall() pushes it again or returns
 * false. `owner` is the address of anything but a string, which keeps different users' keys apart.
 */
bool pickle__recall(struct pickle *pickle, const void *owner, u64 key);
void pickle__remember(struct pickle *pickle, const void *owner, u64 key);

/* Items of a dict. */
static inline void pickle__number_item(struct pickle *pickle, const char *key, u64 value)
{
	pickle__constant(pickle, key);
	pickle__unsigned(pickle, value);
}

static inline void pickle__constant_item(struct pickle *pickle, const char *key, const char *value)
{
	pickle__constant(pickle, key);
	pickle__constant(pickle, value);
}

static inline void pickle__bool_item(struct pickle *pickle, const char *key, bool value)
{
	pickle__constant(pickle, key);
	pickle__bool(pickle, value);
}

/* A call whose result is dropped. The arguments go between the two. */
static inline void pickle__begin_call(struct pickle *pickle, const char *module, const char *function)
{
	pickle__global(pickle, module, function);
	pickle__op(pickle, PICKLE_MARK);
}

static inline void pickle__end_call(struct pickle *pickle)
{
	pickle__op(pickle, PICKLE_TUPLE);
	pickle__op(pickle, PICKLE_CALL);
	pickle__op(pickle, PICKLE_POP);
}
