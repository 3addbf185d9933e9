/* A function, line or address: what a profile's stacks are made of. */
#pragma once

#include "util/resolve/frame.h"

/* A place in the code. Without a symbol it goes by its offset: that of its function, if an unwind entry tells. */
struct location {
	u64 key, key2;
	struct dso *dso;
	const struct symbol *symbol;
	u64 offset;       /* zero when the place is a whole function or line */
	const char *file; /* interned */
	u32 line, symbol_offset;
	u8 cpumode;
	u8 kind; /* enum frame_kind */
};

static inline u32 location__hash(const struct location *location)
{
	return (u32)(hash_pair(location->key, location->key2) >> 32);
}

static inline void format_bare_address(u64 offset, struct outbuf *out)
{
	outbuf__put(out, "0x", offset ? 2 : 0);
	outbuf__put_hex(out, offset, 16, '0');
}

/* What stands for the function of a location without a symbol. */
static inline u64 location__bare_address(const struct location *location)
{
	return location->offset - location->symbol_offset;
}

/* Its symbol, or one that stands in for a stripped function. NULL when the function's bounds are unknown. */
const struct symbol *location__function(const struct location *location);

/* "name", "name (inlined)" or "0x0000000000001234". */
void location__format_symbol(const struct location *location, struct outbuf *out);

/* "file.c:12", or "name+17" and "binary[1234]" for want of lines. */
void location__format_line(const struct location *location, struct outbuf *out);

static inline const char *location__dso_name(const struct location *location)
{
	return location->dso ? location->dso->name : "[unknown]";
}

/* Tells apart the bare addresses of different builds. */
static inline u64 location__build_key(const struct location *location)
{
	return location->dso ? dso__build_key(location->dso) : 0;
}

/* A total order that does not depend on the run. */
int location__compare(const struct location *a, const struct location *b);
