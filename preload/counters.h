/* A thread's perf_event counters. */
#pragma once

#include "thread.h"

/* Opens the event set on `thread`, which need not be the caller. Returns 0 or an errno. */
int counters_open(struct thread *thread);
void counters_close(struct thread *thread);
/*
 * Stores a reading and returns its length; 0 if a descriptor is no longer ours. `often` is for
 * the calling thread's own, and sets up the read without a system call where there is one.
 */
size_t counters_read(struct thread *thread, bool often,
		     uint64_t values[static COUNTER_MAX_VALUES + 1]);
