#include "util/cli/keyboard.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <termios.h>

#include "util/base/outbuf.h"
#include "util/base/signals.h"

/* How long an Esc waits for the rest of a sequence. */
#define ESCAPE_WAIT_MS 25

static const int fatal_signals[] = { SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS };

/* A signal handler can reach nothing else. */
static struct {
	volatile sig_atomic_t is_taken;
	pid_t owner;
	int fd, real_stderr, held_messages;
	struct termios modes;
	char farewell[256];
	struct sigaction handlers[ARRAY_SIZE(fatal_signals)];
} saved_terminal;

static void hold_messages(void)
{
	saved_terminal.held_messages =
		*saved_terminal.farewell && isatty(STDERR_FILENO) ? memfd_create("stderr", MFD_CLOEXEC) : -1;
	if (saved_terminal.held_messages < 0)
		return;
	saved_terminal.real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	dup2(saved_terminal.held_messages, STDERR_FILENO);
}

static void release_messages(void)
{
	char text[4096];
	off_t at = 0;

	if (saved_terminal.held_messages < 0)
		return;
	dup2(saved_terminal.real_stderr, STDERR_FILENO);
	for (ssize_t size; (size = pread(saved_terminal.held_messages, text, sizeof(text), at)) > 0; at += size) {
		if (write(STDERR_FILENO, text, (size_t)size) < 0)
			break;
	}
	close(saved_terminal.real_stderr);
	close(saved_terminal.held_messages);
}

static void take_terminal(void)
{
	tcgetattr(saved_terminal.fd, &saved_terminal.modes);

	struct termios modes = saved_terminal.modes;

	modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO | IEXTEN);
	modes.c_cc[VMIN] = 1;
	modes.c_cc[VTIME] = 0;
	hold_messages();
	saved_terminal.is_taken = true;
	tcsetattr(saved_terminal.fd, TCSANOW, &modes);
}

static void give_back_terminal(void)
{
	if (!saved_terminal.is_taken)
		return;
	saved_terminal.is_taken = false;
	tcsetattr(saved_terminal.fd, TCSANOW, &saved_terminal.modes);
	release_messages();
}

static void leave_in_haste(void)
{
	if (!saved_terminal.is_taken || saved_terminal.owner != getpid())
		return;

	UNUSED const ssize_t written = write(STDOUT_FILENO, saved_terminal.farewell, strlen(saved_terminal.farewell));

	give_back_terminal();
}

static void restore_handlers(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &saved_terminal.handlers[i], NULL);
}

static void handle_fatal_signal(int signal, siginfo_t *info, UNUSED void *context)
{
	const bool is_fault = info->si_code > 0 && (signal == SIGBUS || signal == SIGSEGV);

	leave_in_haste();
	restore_handlers();

	/* A fault happens again by itself, and so reaches the earlier handler with its details. */
	if (!is_fault)
		raise(signal);
}

void keyboard__open(struct keyboard *keyboard, const char *farewell)
{
	const struct sigaction action = { .sa_sigaction = handle_fatal_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK };
	static const int watched[] = { SIGINT, SIGTERM, SIGWINCH };

	*keyboard = (struct keyboard){ .fd = STDIN_FILENO, .is_open = true, .is_terminal = isatty(STDIN_FILENO) };
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++)
		signals__watch(watched[i]);
	if (!keyboard->is_terminal)
		return;
	signals__watch(SIGTSTP);
	signals__watch(SIGHUP);
	if (!saved_terminal.owner)
		atexit(leave_in_haste);
	saved_terminal.owner = getpid();
	saved_terminal.fd = keyboard->fd;
	snprintf(saved_terminal.farewell, sizeof(saved_terminal.farewell), "%s", farewell ? farewell : "");
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &action, &saved_terminal.handlers[i]);
	take_terminal();
}

void keyboard__close(struct keyboard *keyboard)
{
	if (keyboard->is_open && keyboard->is_terminal) {
		give_back_terminal();
		restore_handlers();
	}
	keyboard->is_open = false;
}

void keyboard__suspend(struct keyboard *keyboard)
{
	give_back_terminal();
	if (keyboard->suspend)
		keyboard->suspend(keyboard->context);
	else
		signals__suspend();
	take_terminal();
}

void keyboard__wait(const struct keyboard *keyboard, u64 timeout_ns)
{
	signals__poll(&(struct pollfd){ keyboard->fd, POLLIN, 0 }, 1, timeout_ns);
}

static void fill(struct keyboard *keyboard, int wait_ms)
{
	const size_t room = sizeof(keyboard->pending) - keyboard->pending_count;

	if (!room || keyboard->fd < 0 || poll(&(struct pollfd){ keyboard->fd, POLLIN, 0 }, 1, wait_ms) <= 0)
		return;

	const ssize_t size = read(keyboard->fd, keyboard->pending + keyboard->pending_count, room);

	if (size > 0)
		keyboard->pending_count += (size_t)size;
	else
		keyboard->fd = -1;
}

static int take(struct keyboard *keyboard, size_t length, int key)
{
	keyboard->pending_count -= length;
	memmove(keyboard->pending, keyboard->pending + length, keyboard->pending_count);
	return key;
}

/* After "Esc [" or "Esc O", as xterm and its relatives, the Linux console and rxvt send them. */
static int decode_sequence(u8 final, int number)
{
	static const struct {
		u8 final, number;
		enum input_key key;
	} sequences[] = {
		{ 'A', 0, INPUT_UP },    { 'B', 0, INPUT_DOWN },    { 'C', 0, INPUT_RIGHT },     { 'D', 0, INPUT_LEFT },
		{ 'H', 0, INPUT_HOME },  { 'F', 0, INPUT_END },     { 'Z', 0, INPUT_BACK_TAB },  { 'P', 0, INPUT_F1 },
		{ 'M', 0, INPUT_ENTER }, { '~', 1, INPUT_HOME },    { '~', 7, INPUT_HOME },      { '~', 4, INPUT_END },
		{ '~', 8, INPUT_END },   { '~', 5, INPUT_PAGE_UP }, { '~', 6, INPUT_PAGE_DOWN }, { '~', 11, INPUT_F1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(sequences); i++) {
		if (sequences[i].final == final && (final != '~' || sequences[i].number == number))
			return sequences[i].key;
	}
	return INPUT_UNKNOWN;
}

static int take_escape(struct keyboard *keyboard)
{
	const u8 *bytes = keyboard->pending;
	int number = 0;

	for (size_t at = 1;; at++) {
		if (at == keyboard->pending_count)
			fill(keyboard, ESCAPE_WAIT_MS);
		if (at == keyboard->pending_count || (at == 1 && bytes[at] != '[' && bytes[at] != 'O'))
			return take(keyboard, at, at == 1 ? INPUT_ESCAPE : INPUT_UNKNOWN);
		if (at > 1 && bytes[at] >= '@')
			return take(keyboard, at + 1, decode_sequence(bytes[at], number));
		if (at > 1 && number < 1000)
			number = number * 10 + (bytes[at] - '0');
		number = MAX(number, 0);
	}
}

int keyboard__read(struct keyboard *keyboard)
{
	if (signals__take(SIGINT) || signals__take(SIGTERM) || signals__take(SIGHUP))
		return INPUT_QUIT;
	if (signals__take(SIGTSTP))
		return INPUT_SUSPEND;
	if (signals__take(SIGWINCH))
		return INPUT_RESIZE;
	if (!keyboard->pending_count)
		fill(keyboard, 0);
	if (!keyboard->pending_count)
		return keyboard->fd < 0 && keyboard->is_terminal ? INPUT_QUIT : INPUT_NONE;

	const u8 first = keyboard->pending[0];

	if (first == INPUT_ESCAPE)
		return take_escape(keyboard);
	return take(keyboard, 1, first == '\r' ? INPUT_ENTER : first == '\b' ? INPUT_BACKSPACE : first);
}

void edit_text(struct outbuf *text, int key)
{
	if (key == INPUT_CONTROL('U')) {
		text->size = 0;
	} else if (key == INPUT_BACKSPACE) {
		while (text->size && (text->data[--text->size] & 0xc0) == 0x80)
			;
	} else if (key >= ' ' && key <= UINT8_MAX) {
		outbuf__putc(text, (char)key);
	}
}
