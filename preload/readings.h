/* When a thread's counters, CPU use and allocator totals are read. All need the thread's guard. */
#pragma once

#include "thread.h"

void readings_prepare(void);
void readings_open(struct thread *thread);
void readings_close(struct thread *self);
void readings_close_inherited(void);

/* What the thread had used before it was recorded. `alone`: no other thread opens files. */
void readings_log_baseline(struct thread *self, bool alone);
/* At the edge of a region, task or wait, with the time of that event. */
void readings_log_edge(struct thread *self, uint64_t time);
void readings_log_final(struct thread *self);
/* Before exit or exec, which end the other threads without notice. */
void readings_log_process(struct thread *self);
