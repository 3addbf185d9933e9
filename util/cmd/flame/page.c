#include "util/cmd/flame/page.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "util/base/text.h"

/* A browser that was not running yet ends only when the user closes it. One that cannot start ends sooner. */
#define PATIENCE_MS 1000
#define POLL_MS 10

#define OPTION_STRUCT struct page_options
const struct option page_option_table[] = {
	OPT_GROUP("Output"),
	OPT_BOOL(0, "open", open, "show the result in your browser"),
	OPT_BOOL(0, "source", source, "put the source text around the sampled lines into the page"),
	OPT_GROUP("Input"),
	OPT_BOOL(0, "shares", shares, "with --diff, colour by the change of share, not of cost"),
	OPT_END,
};

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

int page_options__check(const struct page_options *options, const struct flame_format *format, bool is_diff,
                        struct error *err)
{
	if (options->source && !format->is_interactive)
		return error__set(err, "--source is for the page. Name an .html file with -o.");
	if (options->source && is_diff)
		return error__set(err, "a comparison has no source lines. Leave out --source or --diff.");
	if (options->shares && !is_diff)
		return error__set(err, "--shares is for a comparison. Add --diff.");
	if (options->open && format->has_only_names)
		return error__set(err, "--open shows an .html or .svg file. Name one with -o.");
	if (options->open && !is_set("BROWSER") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY"))
		return error__set(err,
		                  "--open needs a desktop, and DISPLAY and WAYLAND_DISPLAY are not set. Set BROWSER, "
		                  "or leave out --open and copy the file to where you have a browser.");
	return 0;
}

bool flame__differs_in(const struct flame *flame, enum frame_view view)
{
	vec_for_each(frame, &flame->frames) {
		if (frame->kind == FRAME_LANGUAGE ||
		    (view == VIEW_LANGUAGE && frame->location && frame->location->dso->identity.kind == DSO_JIT))
			return true;
	}
	return false;
}

static const struct passwd *sudo_user(void)
{
	const char *text = getenv("SUDO_UID");
	int uid;

	return !geteuid() && text && parse_int(text, &uid) && uid > 0 ? getpwuid((uid_t)uid) : NULL;
}

/* sudo drops the variables that lead to the user's session. */
static bool become(const struct passwd *user)
{
	auto_free char *runtime = xasprintf("/run/user/%u", user->pw_uid);

	return !setenv("HOME", user->pw_dir, 1) && !setenv("USER", user->pw_name, 1) &&
	       !setenv("LOGNAME", user->pw_name, 1) && !setenv("XDG_RUNTIME_DIR", runtime, 0) &&
	       !initgroups(user->pw_name, user->pw_gid) && !setgid(user->pw_gid) && !setuid(user->pw_uid);
}

/* BROWSER is a list of commands, in which %s stands for the file. The shell gets that as $1, so it stays text. */
static void format_script(struct outbuf *script)
{
	auto_strings string_vec commands = { 0 };

	split_list(&commands, is_set("BROWSER") ? getenv("BROWSER") : "xdg-open", ":");
	vec_for_each(command, &commands) {
		const char *mark = strstr(*command, "%s");
		const bool is_quoted = mark && mark > *command && strchr("'\"", mark[-1]) && mark[2] == mark[-1];

		if (mark)
			outbuf__printf(script, "%.*s\"$1\"%s || ", (int)(mark - *command) - is_quoted, *command,
			               mark + 2 + is_quoted);
		else
			outbuf__printf(script, "%s \"$1\" || ", *command);
	}
	outbuf__puts(script, "exit");
}

/* It gets no terminal, no pipe that someone waits on, and none of the signals that recording has blocked. */
static void run_detached(const char *script, const char *path, const struct passwd *user)
{
	const int nothing = open("/dev/null", O_RDWR);
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(nothing, fd);
	if (!user || become(user))
		execl("/bin/sh", "sh", "-c", script, "sh", path, (char *)NULL);
	_exit(EXIT_FAILURE);
}

int open_in_browser(const char *path, struct error *err)
{
	auto_free char *absolute = realpath(path, NULL);
	auto_outbuf struct outbuf script = { 0 };
	const struct passwd *user = sudo_user();
	struct stat file;
	int status = 0;

	if (!absolute || lstat(absolute, &file))
		return error__errno(err, "cannot open %s", path);
	if (user && S_ISREG(file.st_mode) && lchown(absolute, user->pw_uid, user->pw_gid))
		return error__errno(err, "cannot give %s to %s, whose browser would show it", path, user->pw_name);
	format_script(&script);

	const pid_t child = fork();

	if (child < 0)
		return error__errno(err, "cannot start a browser for %s", path);
	if (!child)
		run_detached(outbuf__string(&script), absolute, user);
	for (int waited = 0; waited < PATIENCE_MS && !waitpid(child, &status, WNOHANG); waited += POLL_MS)
		usleep(POLL_MS * 1000);
	if (status)
		return error__set(err, "%s could not show %s. Open the file yourself, or set BROWSER to your browser.",
		                  is_set("BROWSER") ? getenv("BROWSER") : "xdg-open", path);
	return 0;
}
