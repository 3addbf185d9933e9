#include "util/cmd/trace/files.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/close_range.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/cmd/trace/pointees.h"

/* Descriptors from here on go without names, so that a damaged recording cannot make the table huge. */
#define MOST_FILES (1 << 20)

struct file {
	u32 references;
	size_t length;
	char name[]; /* escaped */
};

struct descriptor_slot {
	struct file *file;
	bool closes_on_exec;
};

struct files {
	VEC(struct descriptor_slot) slots;
	struct file *directory;
};

static struct file *file__new(const char *name, size_t length)
{
	struct file *file = xmalloc(sizeof(*file) + length + 1);

	*file = (struct file){ 1, length };
	*(char *)mempcpy(file->name, name, length) = '\0';
	return file;
}

static struct file *file__share(struct file *file)
{
	if (file)
		file->references++;
	return file;
}

void file__release(struct file *file)
{
	if (file && !--file->references)
		free(file);
}

void file__put(const struct file *file, struct outbuf *out)
{
	if (!file)
		return;
	outbuf__putc(out, '<');
	outbuf__put(out, file->name, file->length);
	outbuf__putc(out, '>');
}

/* A relative path stays so when `directory` is NULL. */
static struct file *file_at(const struct file *directory, const char *path, size_t length, bool is_cut)
{
	auto_outbuf struct outbuf name = { 0 };

	if (directory && length && *path != '/') {
		while (length && *path == '.' && (length == 1 || path[1] == '/')) {
			path += MIN(length, (size_t)2);
			length -= MIN(length, (size_t)2);
		}
		outbuf__put(&name, directory->name, directory->length);
		outbuf__puts(&name, length && !ends_with(directory->name, "/") ? "/" : "");
	}
	put_escaped(path, length, &name);
	outbuf__puts(&name, is_cut ? "..." : "");

	return file__new(name.data, name.size);
}

struct file *files__get(const struct files *files, int fd)
{
	return files && (size_t)fd < files->slots.count ? files->slots.items[fd].file : NULL;
}

/* Takes over the reference. */
static void set_file(struct files *files, s64 fd, struct file *file, bool closes_on_exec)
{
	if (fd < 0 || fd >= (file ? MOST_FILES : (s64)files->slots.count)) {
		file__release(file);
		return;
	}
	vec_grow_zeroed(&files->slots, (size_t)fd + 1);
	file__release(files->slots.items[fd].file);
	files->slots.items[fd] = (struct descriptor_slot){ file, closes_on_exec };
}

static void duplicate(struct files *files, int from, s64 to, bool closes_on_exec)
{
	set_file(files, to, file__share(files__get(files, from)), closes_on_exec);
}

struct files *files__new(const struct files *parent)
{
	struct files *files = xcalloc(1, sizeof(*files));

	if (!parent)
		return files;
	vec_for_each(slot, &parent->slots)
		vec_push(&files->slots, (struct descriptor_slot){ file__share(slot->file), slot->closes_on_exec });
	files->directory = file__share(parent->directory);
	return files;
}

static struct file *read_link(const char *folder, const char *name)
{
	auto_free char *link = xasprintf("%s/%s", folder, name);
	char target[PATH_MAX];
	const ssize_t length = readlink(link, target, sizeof(target));

	return length > 0 ? file_at(NULL, target, (size_t)length, false) : NULL;
}

struct files *files__of_process(pid_t pid)
{
	auto_free char *process = xasprintf("/proc/%d", pid), *folder = xasprintf("%s/fd", process);
	struct files *files = files__new(NULL);
	auto_strings string_vec names = { 0 };

	files->directory = read_link(process, "cwd");
	list_directory(folder, &names);
	vec_for_each(name, &names) {
		auto_free char *details = read_filef(NULL, "%sinfo/%s", folder, *name);
		const char *flags = details ? strstr(details, "flags:") : NULL;
		int fd;

		if (flags && parse_int(*name, &fd))
			set_file(files, fd, read_link(folder, *name),
			         strtoul(flags + strlen("flags:"), NULL, 8) & O_CLOEXEC);
	}
	return files;
}

void files__forget_all(struct files *files)
{
	vec_for_each(slot, &files->slots)
		file__release(slot->file);
	vec_free(&files->slots);
	file__release(files->directory);
	files->directory = NULL;
}

void files__delete(struct files *files)
{
	if (files)
		files__forget_all(files);
	free(files);
}

void files__exec(struct files *files)
{
	for (size_t fd = 0; fd < files->slots.count; fd++) {
		if (files->slots.items[fd].closes_on_exec)
			set_file(files, (s64)fd, NULL, false);
	}
}

void files__enter(struct files *files, struct call *call)
{
	const int fd = (s32)call->arguments[0];

	if (call->syscall->signature->role != ROLE_CLOSES)
		return;
	file__release(call->closed);
	call->closed = file__share(files__get(files, fd));
	set_file(files, fd, NULL, false);
}

static const struct contents *contents_of(const struct call *call, enum argument_type type, size_t least_size)
{
	const int index = signature__index_of(call->syscall->signature, type);
	const struct contents *contents = index < 0 ? NULL : call__contents(call, index);

	return contents && contents->bytes.size >= least_size ? contents : NULL;
}

static bool asks_to_close_on_exec(const struct call *call)
{
	static const enum argument_type types[] = { ARG_OPEN_FLAGS, ARG_FD_FLAGS, ARG_SOCKET_TYPE };
	const struct contents *how = contents_of(call, ARG_OPEN_HOW, sizeof(u64));

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		const int index = signature__index_of(call->syscall->signature, types[i]);

		if (index >= 0)
			return call->arguments[index] & O_CLOEXEC;
	}
	return how && (load_u64(how->bytes.data) & O_CLOEXEC);
}

static struct file *named_by(const struct files *files, const struct call *call)
{
	const struct contents *path = contents_of(call, ARG_STRING, 1);
	const int at = call->syscall->signature->parameters[0].type == ARG_DIRFD ? (s32)call->arguments[0] : AT_FDCWD;

	return path ? file_at(at == AT_FDCWD ? files->directory : files__get(files, at), path->bytes.data,
	                      path->bytes.size, path->is_cut)
	            : NULL;
}

static void make_nameless(struct files *files, const struct call *call, s64 result, const char *kind)
{
	const struct contents *pair = contents_of(call, ARG_FD_PAIR, 2 * sizeof(u32));
	const bool closes_on_exec = asks_to_close_on_exec(call);

	for (size_t i = 0; pair && i < 2; i++)
		set_file(files, (s32)load_u32(pair->bytes.data + i * sizeof(u32)), file__new(kind, strlen(kind)),
		         closes_on_exec);
	if (signature__index_of(call->syscall->signature, ARG_FD_PAIR) < 0)
		set_file(files, result, file__new(kind, strlen(kind)), closes_on_exec);
}

static void control(struct files *files, const struct call *call, s64 result)
{
	const int fd = (s32)call->arguments[0], command = (s32)call->arguments[1];

	if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
		duplicate(files, fd, result, command == F_DUPFD_CLOEXEC);
	else if (command == F_SETFD)
		duplicate(files, fd, fd, call->arguments[2] & FD_CLOEXEC);
}

static void close_files(struct files *files, const struct call *call)
{
	const bool later = call->arguments[2] & CLOSE_RANGE_CLOEXEC;

	for (u32 fd = (u32)call->arguments[0]; fd <= (u32)call->arguments[1] && fd < files->slots.count; fd++)
		set_file(files, fd, later ? file__share(files__get(files, (int)fd)) : NULL, later);
}

static void change_directory(struct files *files, const struct call *call)
{
	struct file *directory = call->syscall->signature->parameters[0].type == ARG_FD
	                                 ? file__share(files__get(files, (s32)call->arguments[0]))
	                                 : named_by(files, call);

	file__release(files->directory);
	files->directory = directory;
}

void files__succeed(struct files *files, const struct call *call, s64 result)
{
	switch (call->syscall->signature->role) {
	case ROLE_OPENS:
		set_file(files, result, named_by(files, call), asks_to_close_on_exec(call));
		break;
	case ROLE_DUPS:
		if ((s32)call->arguments[0] != result)
			duplicate(files, (s32)call->arguments[0], result, asks_to_close_on_exec(call));
		break;
	case ROLE_CONTROLS_FD:
		control(files, call, result);
		break;
	case ROLE_CLOSES_RANGE:
		close_files(files, call);
		break;
	case ROLE_MAKES_FD:
		make_nameless(files, call, result, call->syscall->name);
		break;
	case ROLE_MAKES_PIPE:
		make_nameless(files, call, result, "pipe");
		break;
	case ROLE_MAKES_SOCKET:
		make_nameless(files, call, result, "socket");
		break;
	case ROLE_CHANGES_DIRECTORY:
		change_directory(files, call);
		break;
	default:
		break;
	}
}
