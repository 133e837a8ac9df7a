/* The little that we read from /proc. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns a descriptor, or a negative number. */
int proc_open_schedstat(uint32_t tid);
bool proc_read_run_queue_ns(int schedstat_fd, uint64_t *ns);
/* How far our time namespace moves the monotonic clocks. */
int64_t proc_monotonic_offset(void);
