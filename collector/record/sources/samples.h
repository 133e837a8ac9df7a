/* CPU samples, whether a thread's timer or perf has taken them. */
#pragma once

#include "record/processes/process_table.h"
#include "record/transport/queue.h"

/* Takes a RECORD_SAMPLE. */
void samples_take_timed(struct sink *sink, struct tracked_thread *thread,
			const struct record *record);
/* Emits one sample, which stands for one period. */
void samples_emit(struct sink *sink, const struct tracked_thread *thread, uint32_t core,
		  uint64_t ip, uint32_t stack, bool is_system);

bool samples_has_timer(const struct tracked_thread *thread);
/* Whether some thread has been without a timer for longer than it takes to start or to end. */
bool samples_lack_timers(const struct process_table *processes, uint64_t now);
