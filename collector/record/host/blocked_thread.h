#pragma once

#include "calls.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A thread that is blocked, as /proc shows it to one who may trace it. It is not stopped for this.
 */
struct blocked_thread {
	enum call call;
	bool has_timeout;
	uint64_t ip, sp;
	uint64_t futex;  /* or 0 */
	uint64_t rwlock; /* of which that futex may be a part; or 0 */
	bool is_lock;    /* that futex is used as glibc uses a lock's */
	uint32_t owner;  /* of such a lock, a tid in its own namespace; else anything */
	size_t stack_size;
	unsigned char stack[16 << 10];
};

/* 0; or EAGAIN if it is not blocked, EINTR if stopped, EACCES if we may not see it, or ESRCH. */
int blocked_thread_read(uint32_t pid, uint32_t tid, struct blocked_thread *thread);

/* The core that it is running or queued on; -1 if it is blocked or gone. */
int thread_core(uint32_t pid, uint32_t tid);
/* As ps shows it; 0 if it is gone. */
char thread_state_letter(uint32_t pid, uint32_t tid);
/* How often it has been put on a core. */
uint64_t thread_run_count(uint32_t pid, uint32_t tid);
/* Its number in its own pid namespace. */
uint32_t thread_own_tid(uint32_t pid, uint32_t tid);
