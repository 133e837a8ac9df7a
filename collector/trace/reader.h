/* An open trace, as the parts of this stage that read its blocks see it. */
#pragma once

#include "trace/layout.h"
#include "trace/references.h"
#include "trace/trace.h"

struct trace {
	int fd;
	char *name;
	struct layout layout;
	struct run *run;
	struct definitions *definitions;
	char *damage;
	void (*progress)(void *context, double done);
	void *progress_context;
};

/* Frees them, for a reader of many traces. Cursors that exist go on working. */
void trace_drop_definitions(struct trace *trace);
/* Readers keep a row for each thread, and no real one takes less than a byte of the file. */
static inline uint64_t trace_thread_bound(const struct trace *trace)
{
	return TRACE_MAX_LIVE_THREADS + trace->layout.size;
}

/* Both mark the trace as not complete. `flaw` follows its name in the warning. */
void trace_note_flaw(struct trace *trace, const char *flaw);
void trace_note_damage(struct trace *trace, const struct block *block);
/* block_read(), noting any damage. */
uint8_t *trace_read_block(struct trace *trace, const struct block *block);
