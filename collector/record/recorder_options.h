/* What a command tells the recorder, besides the settings. */
#pragma once

#include "trace/trace.h"

#include <sys/types.h>

struct recorder_options {
	pid_t pid;        /* the first process, which is held still until recorder_new() returns */
	bool before_exec; /* it has yet to exec the program */
	bool is_attached; /* it is running, and will never have the library */
	char **command;
	GPtrArray *warnings; /* to store in the trace; may be NULL */
	/* If set, is given the present state when a thread has waited a second for a lock. It runs
	 * on another thread. */
	void (*inspect_hang)(struct trace *present);
};
