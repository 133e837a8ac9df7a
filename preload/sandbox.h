/* A program that restricts itself may be killed for a system call that only we would make. */
#pragma once

#include <stdbool.h>

enum sandbox {
	SANDBOX_FILTER, /* we go on, with futex and memory mapping alone */
	SANDBOX_TOTAL,  /* strict seccomp, or no cycle counter: the thread goes unrecorded */
};

/* Called just before the restriction takes effect. */
void sandbox_enter(enum sandbox sandbox);
/* At start-up: a filter outlives exec. */
void sandbox_inherit(void);
/* memory_is_readable(), except that under a filter the program is taken at its word. */
bool sandbox_may_read(const void *address);
