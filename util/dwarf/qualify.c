#include "util/dwarf/qualify.h"

#include <ctype.h>
#include <stdio.h>

#include "util/base/outbuf.h"
#include "util/base/text.h"
#include "util/symbol/symtab.h"

/* Damaged entries can refer to each other in circles. */
#define MOST_PARTS 256

struct children {
	size_t count;
	void *entries[];
};

struct speller {
	struct ancestry *ancestry;
	struct outbuf out;
	int parts;
	bool only_compares; /* so it need not be exact about the closures within */
};

void ancestry__free(struct ancestry *ancestry)
{
	arena__free(&ancestry->arena);
	hashmap__free(&ancestry->children_by_entry);
}

const char *die__linkage_name(Dwarf_Die *function)
{
	return die__inherited_text(function, DW_AT_linkage_name)
	               ?: die__inherited_text(function, DW_AT_MIPS_linkage_name);
}

int die__language(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));
}

bool is_cxx(int language)
{
	/* dwz's partial units name no language. */
	return language < 0 || language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static bool collect_parent(void *context, Dwarf_Die *die, UNUSED int tag)
{
	if (dwarf_haschildren(die) > 0)
		vec_push((u64_vec *)context, (uintptr_t)die->addr);
	return false;
}

/* Only those that have children themselves, in order. */
static const struct children *children_of(struct ancestry *ancestry, Dwarf_Die *parent)
{
	union hashmap_value *known = hashmap__slot(&ancestry->children_by_entry, (uintptr_t)parent->addr, 0);

	if (!known->pointer) {
		auto_vec u64_vec found = { 0 };

		die__walk(parent, collect_parent, &found);

		struct children *children =
			arena__alloc(&ancestry->arena, sizeof(*children) + found.count * sizeof(void *));

		children->count = found.count;
		for (size_t i = 0; i < found.count; i++)
			children->entries[i] = (void *)(uintptr_t)found.items[i];
		known->pointer = children;
	}
	return known->pointer;
}

/* Entries lie in preorder, so the way down to one leads through the last child that starts before it. */
static bool find_scope(struct ancestry *ancestry, Dwarf_Die *die, Dwarf_Die *scope)
{
	Dwarf_Die at, next;
	bool found = false;

	for (dwarf_diecu(die, &at, NULL, NULL);;) {
		const struct children *children = children_of(ancestry, &at);
		void *const *child = children->entries;

		for (size_t length = children->count; length > 1; length -= length / 2)
			child += child[length / 2] <= die->addr ? length / 2 : 0;
		if (!children->count || *child >= die->addr)
			return found;
		at = (Dwarf_Die){ .addr = *child, .cu = die->cu };
		if (!dwarf_siblingof(&at, &next) && next.addr <= die->addr)
			return found;
		if (dwarf_tag(&at) != DW_TAG_lexical_block) {
			*scope = at;
			found = true;
		}
	}
}

/* gcc and the demanglers spell the integer types differently. */
static void put_words(struct outbuf *out, const char *text)
{
	static const char *const spellings[][2] = {
		{ "long long unsigned int", "unsigned long long" },
		{ "long unsigned int", "unsigned long" },
		{ "short unsigned int", "unsigned short" },
		{ "long int", "long" },
		{ "short int", "short" },
	};

	for (const char *at = text; *at;) {
		const bool starts_word = at == text || (!isalnum((u8)at[-1]) && at[-1] != '_');
		size_t i = starts_word ? 0 : ARRAY_SIZE(spellings);

		while (i < ARRAY_SIZE(spellings) && !starts_with(at, spellings[i][0]))
			i++;
		if (i < ARRAY_SIZE(spellings)) {
			outbuf__puts(out, spellings[i][1]);
			at += strlen(spellings[i][0]);
		} else {
			outbuf__putc(out, *at++);
		}
	}
}

static void put_name(struct speller *speller, Dwarf_Die *die);

/* The DW_AT_type of an entry. A parameter's own qualifiers are no part of a signature. */
static void put_type_of(struct speller *speller, Dwarf_Die *die, bool is_parameter)
{
	Dwarf_Die type;

	if (++speller->parts > MOST_PARTS || !die__follow(die__holder(die, DW_AT_type), DW_AT_type, &type)) {
		outbuf__puts(&speller->out, "void");
		return;
	}

	const int tag = dwarf_tag(&type);
	const char *mark = tag == DW_TAG_pointer_type                             ? "*"
	                   : tag == DW_TAG_reference_type                         ? "&"
	                   : tag == DW_TAG_rvalue_reference_type                  ? "&&"
	                   : tag == DW_TAG_const_type                             ? " const"
	                   : tag == DW_TAG_volatile_type                          ? " volatile"
	                   : tag == DW_TAG_typedef || tag == DW_TAG_restrict_type ? ""
	                                                                          : NULL;

	if (!mark) {
		put_name(speller, &type);
		return;
	}
	is_parameter = is_parameter && *mark != '*' && *mark != '&';
	put_type_of(speller, &type, is_parameter);
	outbuf__puts(&speller->out, is_parameter ? "" : mark);
}

static void put_parameters(struct speller *speller, Dwarf_Die *function)
{
	const char *separator = "";
	Dwarf_Die child;

	outbuf__putc(&speller->out, '(');
	for (int status = dwarf_child(function, &child); !status; status = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
		    !dwarf_hasattr(die__holder(&child, DW_AT_artificial), DW_AT_artificial)) {
			outbuf__puts(&speller->out, separator);
			put_type_of(speller, &child, true);
			separator = ", ";
		}
	}
	outbuf__putc(&speller->out, ')');
}

/* A closure is a class without a name whose call operator the compiler made. */
static bool find_call_operator(Dwarf_Die *type, Dwarf_Die *call)
{
	if (dwarf_tag(type) != DW_TAG_structure_type || dwarf_hasattr(type, DW_AT_name))
		return false;
	for (int status = dwarf_child(type, call); !status; status = dwarf_siblingof(call, call)) {
		if (starts_with(die__text(call, DW_AT_name) ?: "", "operator()"))
			return true;
	}
	return false;
}

static u64 source_position(Dwarf_Die *die)
{
	return die__number(die, DW_AT_decl_line, 0) << 32 | die__number(die, DW_AT_decl_column, 0);
}

/* From ABI version 18 on, which is the default of GCC 13, each list of parameters has numbers of its own. */
static bool numbers_by_parameters(Dwarf_Die *closure)
{
	Dwarf_Die unit;
	const char *producer = dwarf_diecu(closure, &unit, NULL, NULL) ? die__text(&unit, DW_AT_producer) : NULL;
	const char *option = strstr(producer ?: "", "-fabi-version=");
	const unsigned long abi = option ? strtoul(strchr(option, '=') + 1, NULL, 10) : 0;
	unsigned int release;

	return abi ? abi >= 18 : sscanf(producer ?: "", "GNU %*s %3u", &release) == 1 && release >= 13;
}

static char *parameters_of(struct ancestry *ancestry, Dwarf_Die *call)
{
	struct speller speller = { .ancestry = ancestry, .only_compares = true };

	put_parameters(&speller, call);
	return outbuf__string(&speller.out);
}

struct closure_count {
	struct ancestry *ancestry;
	u64 position;
	const char *parameters; /* NULL if all closures count */
	u32 earlier;
};

static bool count_closure(void *context, Dwarf_Die *die, int tag)
{
	struct closure_count *count = context;
	Dwarf_Die call;

	if (find_call_operator(die, &call) && source_position(die) < count->position) {
		auto_free char *parameters = count->parameters ? parameters_of(count->ancestry, &call) : NULL;

		count->earlier += !parameters || !strcmp(parameters, count->parameters);
	}
	return tag == DW_TAG_lexical_block;
}

static void put_closure(struct speller *speller, Dwarf_Die *type, Dwarf_Die *call, Dwarf_Die *scope)
{
	auto_free char *parameters =
		!speller->only_compares && numbers_by_parameters(type) ? parameters_of(speller->ancestry, call) : NULL;
	struct closure_count count = { speller->ancestry, source_position(type), parameters, 0 };

	die__walk(scope, count_closure, &count);
	outbuf__puts(&speller->out, "{lambda");
	put_parameters(speller, call);
	outbuf__printf(&speller->out, "#%u}", count.earlier + 1);
}

/* As the scope of a local class, a function has its parameters, unless its name is not mangled. */
static void put_scope(struct speller *speller, Dwarf_Die *scope)
{
	const bool is_function = dwarf_tag(scope) == DW_TAG_subprogram;
	const char *linkage = is_function ? die__linkage_name(scope) : NULL;
	auto_free char *signature = linkage ? demangle_signature(linkage) : NULL;

	if (signature) {
		outbuf__puts(&speller->out, signature);
	} else {
		Dwarf_Die outer;

		put_name(speller, scope);
		if (is_function && (!dwarf_hasattr(die__holder(scope, DW_AT_external), DW_AT_external) ||
		                    find_scope(speller->ancestry, die__holder(scope, DW_AT_name), &outer)))
			put_parameters(speller, scope);
	}
	outbuf__puts(&speller->out, "::");
}

static void put_name(struct speller *speller, Dwarf_Die *die)
{
	const char *name = die__inherited_text(die, DW_AT_name);
	Dwarf_Die *declared = die__declaration(die), scope, call;

	if (++speller->parts > MOST_PARTS)
		return;
	if (find_scope(speller->ancestry, declared, &scope))
		put_scope(speller, &scope);
	else
		dwarf_diecu(declared, &scope, NULL, NULL);
	if (name)
		put_words(&speller->out, name);
	else if (find_call_operator(declared, &call))
		put_closure(speller, declared, &call, &scope);
	else
		outbuf__puts(&speller->out,
		             dwarf_tag(die) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}");
}

char *die__qualified_name(Dwarf_Die *function, struct ancestry *ancestry)
{
	struct speller speller = { .ancestry = ancestry };

	put_name(&speller, function);
	return outbuf__string(&speller.out);
}

char *die__signature(Dwarf_Die *function, struct ancestry *ancestry)
{
	struct speller speller = { .ancestry = ancestry };
	Dwarf_Die self;

	if (die__follow(die__holder(function, DW_AT_object_pointer), DW_AT_object_pointer, &self))
		put_type_of(&speller, &self, true);

	const bool is_const = ends_with(outbuf__string(&speller.out), " const*");

	speller.out.size = 0;
	put_name(&speller, function);
	put_parameters(&speller, function);
	outbuf__puts(&speller.out, is_const ? " const" : "");
	return outbuf__string(&speller.out);
}
