#include "util/record/control.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"

#define LONGEST_COMMAND 256

static int open_end(const char *name, bool is_path, struct error *err)
{
	struct stat status;
	int fd = -1;

	if (!is_path) {
		/* It is ours now, and no business of the workload's. */
		if (!parse_int(name, &fd) || fcntl(fd, F_SETFD, fd > STDERR_FILENO ? FD_CLOEXEC : 0))
			return error__set(err, "--control: '%s' is not an open descriptor.", name);
		return fd;
	}
	if (stat(name, &status) || !S_ISFIFO(status.st_mode))
		return error__set(err, "--control: %s is not a FIFO. Make it with mkfifo.", name);

	/* For writing too, so that it never reports an end when a controller closes it. */
	fd = open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? error__errno(err, "--control: cannot open %s", name) : fd;
}

int control__open(struct control *control, const char *spec, struct error *err)
{
	*control = (struct control){ .fd = -1, .ack_fd = -1 };
	if (!spec)
		return 0;

	const bool is_path = starts_with(spec, "fifo:");

	if (!is_path && !starts_with(spec, "fd:"))
		return error__set(err, "--control expects fifo:CTL[,ACK] or fd:CTL[,ACK], not '%s'.", spec);

	auto_free char *names = xstrdup(strchr(spec, ':') + 1);
	char *ack = names;

	control->fd = open_end(strsep(&ack, ","), is_path, err);
	if (control->fd >= 0 && ack)
		control->ack_fd = open_end(ack, is_path, err);
	return control->fd < 0 || (ack && control->ack_fd < 0) ? -1 : 0;
}

void control__close(struct control *control)
{
	close_pointee(&control->fd);
	close_pointee(&control->ack_fd);
	outbuf__free(&control->pending);
}

static enum control_command find_command(const char *word)
{
	static const char *const names[] = { "", "enable", "disable", "snapshot", "stop", "ping" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(word, names[i]))
			return (enum control_command)i;
	}
	return CONTROL_NONE;
}

static enum control_command parse_command(char *line)
{
	const char *word = trim(line);
	const enum control_command command = find_command(word);

	if (*word && command == CONTROL_NONE)
		pr_warning("--control: unknown command '%s'. Send enable, disable, snapshot, stop or ping.", word);
	return command;
}

enum control_command control__next(struct control *control)
{
	struct pollfd input = { .fd = control->fd, .events = POLLIN };
	char c;

	while (control->fd >= 0 && poll(&input, 1, 0) > 0) {
		const bool ended = read(control->fd, &c, 1) <= 0;

		if (ended) {
			close(control->fd);
			control->fd = -1;
		} else if (c && c != '\n' && control->pending.size < LONGEST_COMMAND) {
			outbuf__putc(&control->pending, c);
			continue;
		}

		const enum control_command command = parse_command(outbuf__string(&control->pending));

		control->pending.size = 0;
		if (command != CONTROL_NONE)
			return command;
	}

	/* Some controllers send a bare word, and wait for the answer. */
	const enum control_command bare =
		control->pending.size ? find_command(outbuf__string(&control->pending)) : CONTROL_NONE;

	if (bare != CONTROL_NONE)
		control->pending.size = 0;
	return bare;
}

void control__acknowledge(const struct control *control)
{
	/* With its NUL, as upstream sends it: controllers read exactly five bytes. */
	static const char ack[] = "ack\n";

	if (control->ack_fd >= 0 && write_all(control->ack_fd, ack, sizeof(ack)))
		pr_warning("--control: cannot acknowledge a command.");
}
