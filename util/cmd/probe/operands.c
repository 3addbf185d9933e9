/* The arguments of an SDT marker, which its note gives as assembly operands. */
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "util/cmd/probe/fetch.h"

#define ARM64_LINK_REGISTER 30

/* From %rax, %eax, %al, %sil or %r8d to the name of the whole register. %ah is not its low part. */
static void widen_x86_name(const char *name, char whole[static 4])
{
	const size_t length = strlen(name);

	if (name[0] == 'r' && isdigit((u8)name[1]))
		snprintf(whole, 4, "r%.*s", isdigit((u8)name[2]) ? 2 : 1, name + 1);
	else if (length == 2 && name[1] == 'l')
		snprintf(whole, 4, "%cx", name[0]);
	else
		snprintf(whole, 4, "%.2s", name + (length == 3 && strchr("re", name[0])));
}

static bool parse_register(const struct probe_target *target, const char *name, struct variable_location *location)
{
	char whole[4] = "";

	if (target->arch != &arch_arm64 && *name == '%')
		widen_x86_name(name + 1, whole);
	else if (target->arch == &arch_arm64 && *name)
		snprintf(whole, sizeof(whole), "%c%.2s", *name == 'w' ? 'x' : *name, name + 1);
	location->base = BASE_REGISTER;
	for (location->number = 0; location->number < target->abi->register_count; location->number++) {
		if (!strcasecmp(whole, arch__register_name(target->arch, target->abi->perf_numbers[location->number])))
			return true;
	}
	location->number = ARM64_LINK_REGISTER;
	return !strcmp(whole, "x30");
}

static bool parse_number(const char *text, s64 *number)
{
	char *end;

	*number = strtoll(text, &end, 0);
	return !*end;
}

/* SYMBOL, SYMBOL+N or N+SYMBOL. */
static bool parse_symbol(char *text, struct variable_location *location)
{
	char *name;

	location->addend = strtoll(text, &name, 0);
	name += *name == '+';

	char *end = name + strcspn(name, "+-");
	s64 more;
	const bool is_sound = end > name && parse_number(end, &more);

	*end = '\0';
	location->base = BASE_SYMBOL;
	location->text = name;
	location->addend = (s64)((u64)location->addend + (is_sound ? (u64)more : 0));
	return is_sound;
}

static bool parse_x86(const struct probe_target *target, char *text, struct variable_location *location)
{
	if (*text == '%')
		return parse_register(target, text, location);
	location->base = BASE_CONSTANT;
	if (*text == '$')
		return parse_number(text + 1, &location->addend);
	location->in_memory = true;

	char *displacement = strsep(&text, "(");
	const char *base = text ? strsep(&text, ")") : "%rip";

	if (!strcmp(base, "%rip"))
		return parse_symbol(displacement, location);
	return !strchr(base, ',') && parse_register(target, base, location) &&
	       parse_number(displacement, &location->addend);
}

static bool parse_arm64(const struct probe_target *target, char *text, struct variable_location *location)
{
	location->base = BASE_CONSTANT;
	if (*text != '[')
		return parse_number(text + (*text == '#'), &location->addend) || parse_register(target, text, location);
	text[strcspn(text, "]")] = '\0';
	text++;
	location->in_memory = true;

	const char *base = strsep(&text, ",");

	return parse_register(target, base, location) &&
	       (!text || parse_number(text + strspn(text, " #"), &location->addend));
}

static bool compile_operand(struct fetch *fetch, const struct probe_target *target, u64 address, const char *operand,
                            struct arena *arena)
{
	auto_free char *text = xstrdup(operand);
	char *place = strchr(text, '@');
	const long size = place ? strtol(text, NULL, 10) : target->abi->word_size;
	struct variable_location location = { 0 };

	if (size != 1 && size != 2 && size != 4 && size != 8 && size != -1 && size != -2 && size != -4 && size != -8)
		return false;

	auto_free char *type = xasprintf("%c%ld", size < 0 ? 's' : 'u', labs(size) * 8);

	fetch->type = arena__strdup(arena, type);
	place = place ? place + 1 : text;
	return (target->arch == &arch_arm64 ? parse_arm64 : parse_x86)(target, place, &location) &&
	       fetch__set_source(fetch, target, address, &location, false, arena);
}

/* Operands are separated by blanks, which arm64 also has after a comma. */
static size_t operand_length(const char *text)
{
	size_t length = 0;

	while (text[length] && (text[length] != ' ' || text[length - 1] == ','))
		length++;
	return length;
}

void fetch_marker_operands(fetch_vec *fetches, const struct probe_target *target, const struct sdt_marker *marker,
                           struct arena *arena)
{
	const char *at = marker->operands;

	for (int number = 1; *(at += strspn(at, " ")); number++) {
		auto_free char *operand = xstrndup(at, operand_length(at));
		auto_free char *name = xasprintf("arg%d", number);
		struct fetch fetch = { .name = arena__strdup(arena, name) };

		at += strlen(operand);
		if (target->abi && compile_operand(&fetch, target, marker->address, operand, arena))
			vec_push(fetches, fetch);
		else
			pr_warning("%s of the marker %s:%s is left out: a probe cannot read '%s'.", name,
			           marker->provider, marker->name, operand);
	}
}
