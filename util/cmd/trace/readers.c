#include "util/cmd/trace/readers.h"

#include <linux/major.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "util/base/file.h"
#include "util/sys/id-set.h"
#include "util/sys/procfs.h"

#define TERMINAL_MASTER makedev(TTYAUX_MAJOR, 2)

/* Pipes, files and pseudo-terminals that our output reaches. */
typedef VEC(struct stat) channels;

static bool is_pseudo_terminal(const struct stat *file)
{
	return S_ISCHR(file->st_mode) && major(file->st_rdev) == UNIX98_PTY_SLAVE_MAJOR;
}

static void add_channel(channels *all, const struct stat *file)
{
	if (S_ISFIFO(file->st_mode) || S_ISREG(file->st_mode) || is_pseudo_terminal(file))
		vec_push(all, *file);
}

static bool is_master_of(pid_t pid, const char *fd, const struct stat *terminal)
{
	auto_free char *details = read_filef(NULL, "/proc/%d/fdinfo/%s", pid, fd);
	auto_free char *line = xasprintf("tty-index:\t%u\n", minor(terminal->st_rdev));

	return details && strstr(details, line);
}

static bool reads_from(pid_t pid, const char *fd, const struct stat *file, const struct stat *channel)
{
	if (is_pseudo_terminal(channel))
		return S_ISCHR(file->st_mode) && file->st_rdev == TERMINAL_MASTER && is_master_of(pid, fd, channel);
	if (file->st_dev != channel->st_dev || file->st_ino != channel->st_ino)
		return false;

	auto_free char *path = xasprintf("/proc/%d/fd/%s", pid, fd);
	struct stat link;

	/* The link's mode is the descriptor's. */
	return !lstat(path, &link) && (link.st_mode & (S_IRUSR | S_IWUSR)) == S_IRUSR;
}

/* A reader passes the text on to its stdout or, as tmux does, to a terminal. */
static bool examine(pid_t pid, struct stat channel, channels *all)
{
	auto_free char *folder = xasprintf("/proc/%d/fd", pid);
	const size_t known = all->count;
	auto_strings string_vec fds = { 0 };
	bool reads = false;

	list_directory(folder, &fds);
	vec_for_each(fd, &fds) {
		auto_free char *path = xasprintf("%s/%s", folder, *fd);
		struct stat file;

		if (stat(path, &file))
			continue;
		reads = reads || reads_from(pid, *fd, &file, &channel);
		if (!strcmp(*fd, "1") || is_pseudo_terminal(&file))
			add_channel(all, &file);
	}
	all->count = reads ? all->count : known;
	return reads;
}

static bool is_repeat(const channels *all, size_t index)
{
	for (size_t i = 0; i < index; i++) {
		if (all->items[i].st_dev == all->items[index].st_dev &&
		    all->items[i].st_ino == all->items[index].st_ino)
			return true;
	}
	return false;
}

void find_readers(int fd, int_vec *pids)
{
	auto_vec channels all = { 0 };
	auto_vec int_vec processes = { 0 };
	struct stat output;

	if (!fstat(fd, &output))
		add_channel(&all, &output);
	procfs__processes(&processes);
	for (size_t i = 0; i < all.count; i++) {
		if (is_repeat(&all, i))
			continue;
		vec_for_each(pid, &processes) {
			if (*pid != getpid() && !id_set__contains(pids, *pid) && examine(*pid, all.items[i], &all))
				id_set__add(pids, *pid);
		}
	}
}
