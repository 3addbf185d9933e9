#include "util/symbol/dso.h"

#include "util/base/outbuf.h"
#include "util/base/text.h"
#include "util/symbol/kallsyms-parts.h"
#include "util/symbol/locate.h"
#include "util/sys/kernel.h"

static const char *intern_or_null(struct dsos *dsos, const char *text)
{
	return text ? interner__string(&dsos->strings, text) : NULL;
}

static const char *short_name(struct dsos *dsos, const struct dso_identity *identity)
{
	auto_free char *module = identity->kind == DSO_MODULE ? kernel__module_name(identity->path) : NULL;
	auto_free char *made = NULL;

	if (module)
		made = xasprintf("[%s]", module);
	else if (identity->kind == DSO_JIT)
		made = identity->pid ? xasprintf("[JIT] tid %d", identity->pid) : xstrdup("[JIT]");
	return made ? interner__string(&dsos->strings, made) : path_basename(identity->path);
}

static struct dso *create(struct dsos *dsos, const struct dso_identity *identity)
{
	struct dso *dso = xcalloc(1, sizeof(*dso));
	pthread_mutexattr_t recursive;

	dso->identity = *identity;
	dso->name = short_name(dsos, identity);
	dso->index = (u32)dsos->all.count;
	dso->options = &dsos->options;
	dso->symtab.keep_mangled = dsos->options.no_demangle;
	pthread_mutexattr_init(&recursive);
	pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&dso->lock, &recursive);
	pthread_mutexattr_destroy(&recursive);
	return dso;
}

struct dso *dsos__get(struct dsos *dsos, const struct dso_identity *identity)
{
	struct dso_identity own = *identity;

	own.path = interner__string(&dsos->strings, identity->path);
	own.anchor_symbol = intern_or_null(dsos, identity->anchor_symbol);
	own.vmlinux_path = intern_or_null(dsos, identity->vmlinux_path);
	own.os_release = intern_or_null(dsos, identity->os_release);

	/* An id says everything about the contents, so where and when the file was seen no longer matters. */
	const bool by_file = !own.build_id.size;
	u64 key[12] = {
		own.kind,
		(uintptr_t)own.path,
		own.load_address,
		own.size,
		(u32)own.pid,
		by_file ? (u64)own.major << 32 | own.minor : 0,
		by_file ? own.inode : 0,
		by_file ? own.inode_generation : 0,
		by_file ? (u64)own.recorded_at : 0,
	};

	memcpy(&key[9], own.build_id.bytes, sizeof(own.build_id.bytes));

	const u32 index = interner__add(&dsos->identities, key, sizeof(key));

	if (index == dsos->all.count)
		vec_push(&dsos->all, create(dsos, &own));
	return dsos->all.items[index];
}

u64 dso__build_key(const struct dso *dso)
{
	const struct dso_identity *identity = &dso->identity;

	if (identity->build_id.size)
		return hash_bytes(identity->build_id.bytes, sizeof(identity->build_id.bytes));

	const u64 file[] = { (uintptr_t)identity->path,
		             (uintptr_t)identity->os_release,
		             (u64)identity->major << 32 | identity->minor,
		             identity->inode,
		             identity->inode_generation,
		             identity->kind == DSO_JIT ? identity->recording : identity->load_address };

	return hash_bytes(file, sizeof(file));
}

static void destroy_dso(struct dso *dso)
{
	for (size_t i = 0; i < ARRAY_SIZE(dso->attachments); i++) {
		if (dso->attachments[i].value)
			dso->attachments[i].destroy(dso->attachments[i].value);
	}
	symtab__free(&dso->symtab);
	elf_file__close(dso->image);
	elf_file__close(dso->debug);
	elf_file__close(dso->dwz);
	elf_file__close(dso->mini_debug);
	pthread_mutex_destroy(&dso->lock);
	free(dso->symbol_text);
	kallsyms_parts__delete(dso->symbol_parts);
	free(dso);
}

void dsos__free(struct dsos *dsos)
{
	vec_for_each(dso, &dsos->all)
		destroy_dso(*dso);
	vec_free(&dsos->all);
	interner__free(&dsos->identities);
	interner__free(&dsos->strings);
}

static void load_image(struct dso *dso)
{
	dso->image = locate_image(dso);
}

static void load_debug_file(struct dso *dso)
{
	dso->debug = locate_debug_file(dso, dso__image(dso));
}

const struct elf_file *dso__image(struct dso *dso)
{
	dso__load_once(dso, &dso->image_loaded, load_image);
	return dso->image;
}

void dso__adopt_image(struct dso *dso, struct elf_file *image)
{
	pthread_mutex_lock(&dso->lock);
	if (dso->image) {
		elf_file__close(image);
	} else {
		dso->image = image;
		dso->problem = DSO_FINE;
		__atomic_store_n(&dso->image_loaded, true, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&dso->lock);
}

const struct elf_file *dso__debug_file(struct dso *dso)
{
	dso__load_once(dso, &dso->debug_loaded, load_debug_file);
	return dso->debug;
}

void *dso__attachment(struct dso *dso, enum dso_attachment slot, void *(*create_value)(struct dso *dso),
                      void (*destroy)(void *value))
{
	void *value = __atomic_load_n(&dso->attachments[slot].value, __ATOMIC_ACQUIRE);

	if (likely(value))
		return value;
	pthread_mutex_lock(&dso->lock);
	value = dso->attachments[slot].value;
	if (!value) {
		value = create_value(dso);
		dso->attachments[slot].destroy = destroy;
		__atomic_store_n(&dso->attachments[slot].value, value, __ATOMIC_RELEASE);
	}
	pthread_mutex_unlock(&dso->lock);
	return value;
}

const char *dso__source_name(const struct dso *dso, const char *path)
{
	return dso && dso->options->full_source_paths ? path : path_basename(path);
}

const char *dso__long_name(const struct dso *dso)
{
	const struct dso_identity *identity = &dso->identity;

	if (identity->is_unlisted_module)
		return dso->name;
	return identity->vmlinux_path ? identity->vmlinux_path : identity->path;
}

void dso__explain_problem(const struct dso *dso, struct outbuf *out)
{
	const bool has_id = dso->identity.build_id.size && !dso->identity.id_is_checksum;
	static const char *const packaged[] = { "/usr/", "/lib", "/bin/", "/sbin/", "[" };
	const bool is_absent = dso->problem == DSO_CHANGED || dso->problem == DSO_MISSING;
	const char *state = dso->problem == DSO_CHANGED ? "it has changed since it was recorded" : "not found";
	const char *servers = getenv("DEBUGINFOD_URLS");
	char id[BUILD_ID_TEXT_SIZE];

	if (dso->problem == DSO_RESTRICTED)
		outbuf__puts(out, "kernel.kptr_restrict hides its addresses. Run as root, or set that sysctl to 0.");
	else if (dso->identity.kind == DSO_JIT && dso->problem == DSO_FINE)
		outbuf__puts(out, "the runtime's perf map or jitdump leaves this code out.");
	else if (dso->identity.kind == DSO_JIT)
		outbuf__printf(out, "generated code needs a perf map or a jitdump. %s",
		               dso->naming_advice ?: "See 'perf help jit'.");
	else if (dso->identity.kind == DSO_KERNEL && (dso->options->vmlinux || dso->options->kallsyms))
		outbuf__puts(out,
		             "the file of -k or --kallsyms does not name this code. Take it from the recorded kernel.");
	else if (dso->identity.kind == DSO_KERNEL)
		outbuf__puts(out, "the recorded kernel was not found. Pass -k VMLINUX or --kallsyms FILE.");
	else if (is_absent && dso->options->symfs)
		outbuf__printf(out, "%s. Put the recorded file at this path under the directory of --symfs.", state);
	else if (dso->problem == DSO_CHANGED)
		outbuf__printf(out, "%s. Pass --symfs DIR with the recorded file in it.", state);
	else if (is_absent)
		outbuf__puts(out,
		             "not found. Pass --symfs DIR, or unpack a 'perf archive' from the recording machine.");
	else if (!starts_with_any(dso->identity.path, packaged, ARRAY_SIZE(packaged)) ||
	         starts_with(dso->identity.path, "/usr/local/"))
		outbuf__puts(
			out,
			"it lacks symbols. Do not strip it, or give the unstripped file to 'perf buildid-cache -a'.");
	else
		outbuf__printf(out, "it lacks symbols. Install its -dbgsym or -debuginfo package%s.",
		               servers && *servers ? "" : ", or set DEBUGINFOD_URLS");
	if (has_id)
		outbuf__printf(out, " Build id: %s.", build_id__format(&dso->identity.build_id, id));
}
