/*
 * Single keys, without echo or Enter. While a keyboard is open the terminal is given back on every way out: exit, a
 * crash, SIGQUIT and Ctrl-Z. There is one terminal, so there can be one keyboard.
 */
#pragma once

#include "util/base/error.h"

/* Other keys are their bytes. */
enum input_key {
	INPUT_NONE = -1,
	INPUT_TAB = '\t',
	INPUT_ENTER = '\n',
	INPUT_ESCAPE = 033,
	INPUT_BACKSPACE = 0177,
	INPUT_UP = 256,
	INPUT_DOWN,
	INPUT_LEFT,
	INPUT_RIGHT,
	INPUT_PAGE_UP,
	INPUT_PAGE_DOWN,
	INPUT_HOME,
	INPUT_END,
	INPUT_BACK_TAB,
	INPUT_F1,
	INPUT_UNKNOWN,
	INPUT_RESIZE,
	INPUT_SUSPEND, /* Ctrl-Z: tidy up, then call keyboard__suspend() */
	INPUT_QUIT,    /* Ctrl-C, SIGTERM, or the terminal has gone */
};

#define INPUT_CONTROL(letter) ((letter)&037)

struct keyboard {
	int fd; /* to wait for; -1 once input that is no terminal has ended */
	bool is_open, is_terminal;
	u8 pending[256];
	size_t pending_count;

	/* May be set once it is open, to be called in place of signals__suspend(). */
	void (*suspend)(void *context);
	void *context;
};

/*
 * `farewell`, if given, undoes what the caller does to the screen, and is written after a crash. Messages on stderr
 * would spoil such a screen, so they are then held back until the keyboard is closed.
 */
void keyboard__open(struct keyboard *keyboard, const char *farewell);
void keyboard__close(struct keyboard *keyboard);

/* Does not wait. */
int keyboard__read(struct keyboard *keyboard);

/* Sleeps until keyboard__read() may have something, or the time is up. */
void keyboard__wait(const struct keyboard *keyboard, u64 timeout_ns);

/* Stops the process, and returns when it is continued. */
void keyboard__suspend(struct keyboard *keyboard);

struct outbuf;

/* Applies a typed key to a line of text: a character, Backspace, or Ctrl-U to clear it. */
void edit_text(struct outbuf *text, int key);
