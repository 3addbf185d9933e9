#include "util/cmd/probe/registry.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/sys/kernel.h"

static const char *file_name(bool is_uprobe)
{
	return is_uprobe ? "uprobe_events" : "kprobe_events";
}

static void parse_line(struct probe_registry *registry, const char *text, bool is_uprobe)
{
	const char *arguments = strchr(text, ' ');
	char *line = arena__strdup(&registry->arena, text);
	struct probe_definition definition = { .is_uprobe = is_uprobe, .is_return = *line == 'r' };

	strsep(&line, ":");
	definition.group = strsep(&line, "/");
	definition.event = strsep(&line, " ");
	definition.place = strsep(&line, " ");
	if (!definition.place)
		return;
	definition.arguments = arena__strdup(&registry->arena, strchrnul(arguments + 1, ' '));
	vec_push(&registry->installed, definition);
}

static int read_installed(struct probe_registry *registry, bool is_uprobe, bool *is_offered, struct error *err)
{
	auto_free char *text = read_filef(NULL, "%s/%s", registry->root, file_name(is_uprobe));
	char *rest = text;

	if (!text && errno != ENOENT)
		return error__advise(err, "Run perf as root.", "cannot read %s/%s", registry->root,
		                     file_name(is_uprobe));
	*is_offered |= text != NULL;
	for (const char *line; (line = next_line(&rest));)
		parse_line(registry, line, is_uprobe);
	return 0;
}

int probe_registry__open(struct probe_registry *registry, struct error *err)
{
	bool is_offered = false;

	*registry = (struct probe_registry){ .root = tracefs__path(err) };
	if (!registry->root || read_installed(registry, false, &is_offered, err) ||
	    read_installed(registry, true, &is_offered, err))
		return -1;
	if (!is_offered)
		return error__set(err,
		                  "this kernel has no probes. It needs CONFIG_KPROBE_EVENTS or CONFIG_UPROBE_EVENTS.");

	auto_free char *help = read_filef(NULL, "%s/README", registry->root);

	registry->joins_probes = help && strstr(help, "/append/");
	return 0;
}

void probe_registry__free(struct probe_registry *registry)
{
	free(registry->root);
	vec_free(&registry->installed);
	arena__free(&registry->arena);
}

bool probe_registry__has(const struct probe_registry *registry, const char *group, const char *event)
{
	auto_free char *path = xasprintf("%s/events/%s/%s/id", registry->root, group, event);

	return !access(path, F_OK);
}

bool probe_definitions__starts_event(const probe_definitions *all, const struct probe_definition *definition)
{
	for (const struct probe_definition *other = definition; other-- > all->items;) {
		if (!strcmp(other->event, definition->event) && !strcmp(other->group, definition->group))
			return false;
	}
	return true;
}

char *probe_definition__text(const struct probe_definition *definition)
{
	return xasprintf("%c%.0d:%s/%s %s%s", definition->is_return ? 'r' : 'p', definition->most_calls,
	                 definition->group, definition->event, definition->place, definition->arguments);
}

/* Truncating one of these files would remove everyone's probes. */
static int open_for_commands(const struct probe_registry *registry, bool is_uprobe, struct error *err)
{
	auto_free char *path = xasprintf("%s/%s", registry->root, file_name(is_uprobe));
	const int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT)
		return error__set_code(err, ENOENT,
		                       "this kernel has no %s: it was built without CONFIG_%cPROBE_EVENTS. %s",
		                       is_uprobe ? "uprobes" : "kprobes", is_uprobe ? 'U' : 'K',
		                       is_uprobe ? "Only the kernel and its modules can be probed."
		                                 : "Programs can still be probed, with -x.");
	return fd < 0 ? error__advise(err, "Run perf as root.", "cannot write to %s", path) : fd;
}

static int send_line(int fd, const char *command)
{
	auto_free char *line = xasprintf("%s\n", command);

	pr_debug("writing: %s", command);
	return write_all(fd, line, strlen(line));
}

int probe_registry__remove(const struct probe_registry *registry, const struct probe_definition *definition,
                           struct error *err)
{
	auto_close const int fd = open_for_commands(registry, definition->is_uprobe, err);
	auto_free char *command = xasprintf("-:%s/%s", definition->group, definition->event);

	if (fd < 0)
		return -1;
	if (!send_line(fd, command) || errno == ENOENT)
		return 0;
	if (errno == EBUSY)
		return error__set(err, "%s:%s is in use. End what records it, and try again.", definition->group,
		                  definition->event);
	return error__errno(err, "cannot remove %s:%s", definition->group, definition->event);
}

/* An entry of the log is a message, and then a line with the command. */
static void append_kernel_message(const struct probe_registry *registry, const char *command, struct error *err)
{
	auto_free char *log = read_filef(NULL, "%s/error_log", registry->root);
	const char *previous = "", *message = NULL;
	char *rest = log;

	for (const char *line; (line = next_line(&rest)); previous = line) {
		if (starts_with(line, "Command: ") && !strcmp(line + strlen("Command: "), command))
			message = strstr(previous, "error: ");
	}
	if (message)
		error__append(err, "\nThe kernel says: %s", message + strlen("error: "));
}

static int add_one(const struct probe_registry *registry, const struct probe_definition *definition, bool dry_run,
                   struct error *err)
{
	auto_close const int fd = open_for_commands(registry, definition->is_uprobe, err);
	auto_free char *command = probe_definition__text(definition);

	if (fd < 0)
		return -1;
	if (dry_run || !send_line(fd, command))
		return 0;
	error__format_errno(err, "the kernel refused '%.1000s'", command);
	append_kernel_message(registry, command, err);
	if (!definition->is_uprobe && err->code == EINVAL)
		error__append(
			err,
			"\nKprobes cannot go into functions that are marked notrace or that kprobes themselves need.");
	return error__finish(err, "\nNo probe was added.");
}

static void take_back(const struct probe_registry *registry, const probe_definitions *definitions, size_t count)
{
	struct error err;

	for (const struct probe_definition *added = definitions->items; added < definitions->items + count; added++) {
		if (probe_definitions__starts_event(definitions, added) &&
		    probe_registry__remove(registry, added, &err))
			pr_error("%s", err.text);
	}
}

int probe_registry__add(const struct probe_registry *registry, const probe_definitions *definitions, bool dry_run,
                        struct error *err)
{
	sigset_t all, before;
	size_t added = 0;

	/* Ctrl-C must not leave half of them either. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	while (added < definitions->count && !add_one(registry, &definitions->items[added], dry_run, err))
		added++;
	if (added < definitions->count && !dry_run)
		take_back(registry, definitions, added);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return added < definitions->count ? -1 : 0;
}
