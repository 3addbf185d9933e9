/* --control: another program sends commands, one a line, and may wait for each to be acknowledged. */
#pragma once

#include "util/base/outbuf.h"

enum control_command {
	CONTROL_NONE,
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_SNAPSHOT,
	CONTROL_STOP,
	CONTROL_PING,
};

struct control {
	int fd, ack_fd; /* -1 when absent */
	struct outbuf pending;
};

/* `spec` is "fifo:CTL[,ACK]", "fd:CTL[,ACK]" or NULL. Close it even on failure. */
int control__open(struct control *control, const char *spec, struct error *err);
void control__close(struct control *control);

/* Never waits. Acknowledge each command once it has taken effect. */
enum control_command control__next(struct control *control);
void control__acknowledge(const struct control *control);
