#include "util/symbol/kallsyms.h"

#include <ctype.h>
#include <endian.h>

#include "util/base/text.h"

/* Symbols have no sizes here. One that nothing follows closely is taken to end this far on. */
#define LARGEST_SYMBOL (2 * MIB)
#define LAST_SYMBOL_SIZE (4 * KIB)
#define TYPICAL_LINE_LENGTH 36
#define TAIL_SIZE (32 * KIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Eight lower-case hex digits at once. */
static inline bool parse_hex8(const char *text, u64 *value)
{
	const u64 word = be64toh(load_u64(text));
	u64 nibbles = (word & EACH_BYTE(0xf)) + 9 * (word >> 6 & EACH_BYTE(1));
	const u64 is_letter = (nibbles + EACH_BYTE(6)) >> 4 & EACH_BYTE(1);

	/* They were digits if printing them gives the same text. */
	if ((nibbles & EACH_BYTE(0xf0)) || nibbles + EACH_BYTE('0') + is_letter * ('a' - '0' - 10) != word)
		return false;
	nibbles = (nibbles | nibbles >> 4) & UINT64_C(0x00ff00ff00ff00ff);
	nibbles = (nibbles | nibbles >> 8) & UINT64_C(0x0000ffff0000ffff);
	*value = *value << 32 | (u32)(nibbles | nibbles >> 16);
	return true;
}

static inline u64 take_hex(char **text, const char *end)
{
	u64 value = 0;
	char *at = *text;

	while (end - at >= 8 && at - *text < 16 && parse_hex8(at, &value))
		at += 8;

	for (;; at++) {
		const unsigned int digit = (u8)*at - '0', letter = ((u8)*at | 0x20) - 'a';

		if (digit > 9 && letter > 5)
			break;
		value = value << 4 | (((u8)*at & 0xf) + 9 * ((u8)*at >> 6));
	}
	*text = at;
	return value;
}

static char *skip_blanks(char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

static bool is_code_or_data(char type)
{
	const char letter = (char)(type | 0x20);

	return letter == 't' || letter == 'w' || letter == 'd' || letter == 'b' || letter == 'r';
}

static bool belongs_to(const char *tag, const char *module)
{
	if (!module)
		return *tag != '[';

	const char *rest = *tag == '[' ? after_prefix(tag + 1, module) : NULL;

	return rest && *rest == ']';
}

static void parse_line(char *line, char *end, const char *module, struct symtab *symtab)
{
	while (end > line && (u8)end[-1] <= ' ')
		end--;
	*end = '\0';
	line = skip_blanks(line);

	const u64 address = take_hex(&line, end);
	const char *type = skip_blanks(line);

	if (!address || type == line || !is_code_or_data(*type))
		return;

	char *name = skip_blanks((char *)type + 1);
	char *name_end = end[-1] == ']' ? name + strcspn(name, " \t") : end;

	if (!*name || *name == '$' || !belongs_to(skip_blanks(name_end), module))
		return;
	*name_end = '\0';
	symtab__add(symtab, address, LARGEST_SYMBOL, name, *type < 'a' ? BINDING_GLOBAL : BINDING_LOCAL,
	            SYMBOL_SIZELESS);
}

void kallsyms__parse(char *text, size_t size, const char *module, struct symtab *symtab)
{
	char *const end = text + size;
	size_t highest = 0;

	if (!module)
		vec_reserve(&symtab->symbols, size / TYPICAL_LINE_LENGTH);
	if (starts_with(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	while (text < end) {
		char *newline = memchr(text, '\n', (size_t)(end - text));

		newline = newline ? newline : end;
		parse_line(text, newline, module, symtab);
		if (symtab->symbols.count && vec_last(&symtab->symbols)->start >= symtab->symbols.items[highest].start)
			highest = symtab->symbols.count - 1;
		text = newline + 1;
	}
	if (symtab->symbols.count && !module)
		symtab->symbols.items[highest].size = LAST_SYMBOL_SIZE;
}

/* Whether `name`, of this length, is the last word of its line. A module's symbol has a tag after it. */
static bool is_last_word(const char *name, size_t length)
{
	const char *after = name + length + strspn(name + length, " \t\r");

	return (name[-1] == ' ' || name[-1] == '\t') && (*after == '\n' || !*after);
}

u64 kallsyms__address_of(const char *text, const char *name)
{
	const size_t length = strlen(name);
	const char *at = text = after_prefix(text, BYTE_ORDER_MARK) ?: text;

	do
		at = *at ? strstr(at + 1, name) : NULL;
	while (at && !is_last_word(at, length));
	if (!at)
		return 0;
	while (at > text && at[-1] != '\n')
		at--;
	return strtoull(at, NULL, 16);
}

bool kallsyms__is_whole(const char *text, size_t size)
{
	if (size < sizeof(KALLSYMS_SIZE_LINE) || text[size - 1] != '\n')
		return false;
	if (!memcmp(text, KALLSYMS_SIZE_LINE, strlen(KALLSYMS_SIZE_LINE))) {
		const char *digits = text + strlen(KALLSYMS_SIZE_LINE), *newline = memchr(text, '\n', size);

		return isdigit((u8)*digits) && strtoull(digits, NULL, 10) == (u64)(text + size - newline - 1);
	}

	auto_free char *tail = xstrndup(text + size - MIN(size, TAIL_SIZE), MIN(size, TAIL_SIZE));
	const char *after_code = strstr(tail, " _einittext\n");

	/* Modules come after the kernel. That ends with its data or, if it lists none, with the code that starts it. */
	return text[size - 2] == ']' || strstr(tail, " _end\n") || strstr(tail, " __bss_stop\n") ||
	       (after_code && !strstr(after_code, " d "));
}
