#include "util/symbol/decoders.h"

#include <ctype.h>
#include <dlfcn.h>

#include "util/base/error.h"
#include "util/base/outbuf.h"
#include "util/base/text.h"

#define OLDEST_LLVM 18
#define NEWEST_LLVM 26

/* llvm::itaniumDemangle(std::string_view, bool with_parameters), built with libstdc++. */
#define LLVM_DEMANGLE "_ZN4llvm15itaniumDemangleESt17basic_string_viewIcSt11char_traitsIcEEb"

struct string_view {
	size_t length;
	const char *text;
};

char *demangle_by_llvm(const char *name)
{
	for (int version = NEWEST_LLVM; version >= OLDEST_LLVM; version--) {
		auto_free char *soname = xasprintf("libLLVM-%d.so", version);
		void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
		char *(*decode)(struct string_view, bool) = library ? dlsym(library, LLVM_DEMANGLE) : NULL;

		if (decode)
			return decode((struct string_view){ strlen(name), name }, false);
	}
	pr_debug("%s stays mangled. Install libllvm%d or later.", name, OLDEST_LLVM);
	return NULL;
}

/* Takes "Lpackage/Class;". */
static bool put_java_class(struct outbuf *out, const char **at)
{
	const char *end = strchr(*at, ';');

	if (**at != 'L' || !end)
		return false;
	while (++*at < end)
		outbuf__putc(out, **at == '/' ? '.' : **at);
	++*at;
	return true;
}

static bool put_java_type(struct outbuf *out, const char **at)
{
	static const char letters[] = "BCDFIJSVZ";
	static const char *const primitives[] = { "byte", "char",  "double", "float",  "int",
		                                  "long", "short", "void",   "boolean" };
	size_t dimensions = strspn(*at, "[");

	*at += dimensions;

	const char *letter = **at ? strchr(letters, **at) : NULL;

	if (letter) {
		outbuf__puts(out, primitives[letter - letters]);
		++*at;
	} else if (!put_java_class(out, at)) {
		return false;
	}
	while (dimensions--)
		outbuf__puts(out, "[]");
	return true;
}

/* A JVM's agent joins the signature of the class, the method's name and its descriptor. The result is not shown. */
char *demangle_java(const char *name)
{
	auto_outbuf struct outbuf out = { 0 }, result = { 0 };
	const char *at = name, *parameters = put_java_class(&out, &at) ? strchr(at, '(') : NULL;

	if (!parameters)
		return NULL;
	outbuf__printf(&out, ".%.*s", (int)(++parameters - at), at);
	for (at = parameters; *at != ')';) {
		outbuf__puts(&out, at == parameters ? "" : ", ");
		if (!put_java_type(&out, &at))
			return NULL;
	}
	outbuf__putc(&out, *at++);
	return put_java_type(&result, &at) && !*at ? xstrndup(out.data, out.size) : NULL;
}

/* "caml", a module, and names that "__" joins, or since OCaml 5.1 a dot. "$xx" is a character of an operator. */
char *demangle_ocaml(const char *name)
{
	const char *at = after_prefix(name, "caml");
	struct outbuf out = { 0 };

	if (!at || !isupper((u8)*at) || (!strstr(at, "__") && !strchr(at, '.')))
		return NULL;
	while (*at) {
		if (starts_with(at, "__")) {
			outbuf__putc(&out, '.');
			at += 2;
		} else if (*at == '$' && isxdigit((u8)at[1]) && isxdigit((u8)at[2])) {
			outbuf__putc(&out, (char)strtoul((const char[]){ at[1], at[2], '\0' }, NULL, 16));
			at += 3;
		} else {
			outbuf__putc(&out, *at++);
		}
	}
	return outbuf__string(&out);
}
