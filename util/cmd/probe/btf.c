#include "util/cmd/probe/btf.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "util/base/library.h"

#define BTF_FOLDER "/sys/kernel/btf"
#define DEEPEST_TYPE 32

/* clang-format off */
#define LIBBPF_FUNCTIONS(F) \
	F(btf__find_by_name_kind) F(btf__free) F(btf__name_by_offset) F(btf__parse_raw) F(btf__parse_raw_split) \
	F(btf__resolve_size) F(btf__type_by_id) F(libbpf_set_print)
/* clang-format on */

struct kernel_types {
#define DECLARE_FUNCTION(name) typeof(name) *name;
	LIBBPF_FUNCTIONS(DECLARE_FUNCTION)
	struct btf *kernel, *module, *all;
};

struct kernel_types *kernel_types__load(const char *module, struct error *err)
{
	static const struct library_symbol functions[] = {
#define DESCRIBE_FUNCTION(name) { #name, offsetof(struct kernel_types, name) },
		LIBBPF_FUNCTIONS(DESCRIBE_FUNCTION)
	};
	struct kernel_types *types = xcalloc(1, sizeof(*types));
	auto_free char *path = xasprintf(BTF_FOLDER "/%s", module ?: "vmlinux");

	if (library__load(LIBRARY_BPF, functions, ARRAY_SIZE(functions), types, err)) {
		free(types);
		return NULL;
	}
	types->libbpf_set_print(NULL);
	types->all = types->kernel = types->btf__parse_raw(BTF_FOLDER "/vmlinux");
	if (types->kernel && module)
		types->all = types->module = types->btf__parse_raw_split(path, types->kernel);
	if (types->all)
		return types;
	error__format_errno(err, "cannot read %s", path);
	kernel_types__delete(types);
	return NULL;
}

void kernel_types__delete(struct kernel_types *types)
{
	if (!types)
		return;
	types->btf__free(types->module);
	types->btf__free(types->kernel);
	free(types);
}

static struct type related(const struct type *type, u32 id)
{
	return (struct type){ .methods = type->methods, .source = type->source, .number = id };
}

static const struct btf_type *entry_of(const struct type *type)
{
	const struct kernel_types *types = type->source;

	return types->btf__type_by_id(types->all, type->number) ?: types->btf__type_by_id(types->all, 0);
}

static const char *text_at(const struct type *type, u32 offset)
{
	const struct kernel_types *types = type->source;

	return types->btf__name_by_offset(types->all, offset) ?: "";
}

static const struct btf_type *peel(struct type type)
{
	for (int i = 0; i < DEEPEST_TYPE && (btf_is_mod(entry_of(&type)) || btf_is_typedef(entry_of(&type))); i++)
		type.number = entry_of(&type)->type;
	return entry_of(&type);
}

static struct type_shape shape_of(const struct type *type)
{
	const struct kernel_types *types = type->source;
	const struct btf_type *entry = peel(*type);
	const s64 size = types->btf__resolve_size(types->all, type->number);
	struct type_shape shape = { .size = (u64)MAX(size, 0), .element = related(type, 0) };

	if (btf_is_int(entry) || btf_is_any_enum(entry)) {
		shape.kind = TYPE_INTEGER;
		shape.is_signed = btf_is_int(entry) ? btf_int_encoding(entry) & BTF_INT_SIGNED : btf_kflag(entry);
	} else if (btf_is_ptr(entry) || btf_is_array(entry)) {
		shape.kind = btf_is_ptr(entry) ? TYPE_POINTER : TYPE_ARRAY;
		shape.element.number = btf_is_ptr(entry) ? entry->type : btf_array(entry)->type;
	} else if (btf_is_composite(entry) || btf_is_fwd(entry)) {
		shape.kind = TYPE_RECORD;
	}
	return shape;
}

static bool find_member(const struct type *type, struct suggestion *name, struct member *member)
{
	const struct btf_type *record = peel(*type);

	for (u32 i = 0; btf_is_composite(record) && i < btf_vlen(record); i++) {
		const struct btf_member *entry = &btf_members(record)[i];
		const struct member own = { related(type, entry->type), btf_member_bit_offset(record, i),
			                    btf_member_bitfield_size(record, i) };
		const char *own_name = text_at(type, entry->name_off);

		if (!strcmp(own_name, name->typed)) {
			*member = own;
			return true;
		}
		if (*own_name) {
			suggestion__consider(name, own_name);
		} else if (find_member(&own.type, name, member)) {
			member->bit_offset += own.bit_offset;
			return true;
		}
	}
	return false;
}

static void format(const struct type *type, struct outbuf *out)
{
	const struct btf_type *entry = entry_of(type);

	if (btf_is_mod(entry) || btf_is_ptr(entry) || btf_is_array(entry)) {
		const struct type inner = related(type, btf_is_array(entry) ? btf_array(entry)->type : entry->type);

		format(&inner, out);
		outbuf__puts(out, btf_is_ptr(entry) ? "*" : btf_is_array(entry) ? "[]" : "");
	} else if (btf_is_void(entry) || btf_is_func_proto(entry)) {
		outbuf__puts(out, btf_is_void(entry) ? "void" : "(function_type)");
	} else {
		outbuf__puts(out, btf_is_struct(entry) || btf_is_fwd(entry) ? "struct "
		                  : btf_is_union(entry)                     ? "union "
		                  : btf_is_any_enum(entry)                  ? "enum "
		                                                            : "");
		outbuf__puts(out, entry->name_off ? text_at(type, entry->name_off) : "{...}");
	}
}

bool kernel_types__function(struct kernel_types *types, const char *name, variable_vec *parameters, struct type *result)
{
	static const struct type_methods methods = { shape_of, find_member, format };
	const s32 id = types->btf__find_by_name_kind(types->all, name, BTF_KIND_FUNC);
	struct type type = { .methods = &methods, .source = types, .number = (u32)id };

	if (id <= 0)
		return false;
	type.number = entry_of(&type)->type;

	const struct btf_type *prototype = entry_of(&type);

	if (!btf_is_func_proto(prototype))
		return false;
	*result = related(&type, prototype->type);

	/* A large result or parameter shifts the later ones, by rules that differ between processors. */
	bool is_placed = shape_of(result).size <= 2 * sizeof(long);

	for (u32 i = 0; i < btf_vlen(prototype); i++) {
		const struct btf_param *entry = &btf_params(prototype)[i];
		struct variable parameter = { .name = text_at(&type, entry->name_off),
			                      .type = related(&type, entry->type),
			                      .is_parameter = true };

		is_placed = is_placed && shape_of(&parameter.type).size <= sizeof(long);
		variable__place(&parameter,
		                (struct variable_location){
					.base = is_placed ? BASE_ARGUMENT : BASE_NONE,
					.number = i + 1,
					.text = "is in a place that only a vmlinux with debug information can tell" });
		if (*parameter.name)
			vec_push(parameters, parameter);
	}
	return true;
}
