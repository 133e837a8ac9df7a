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
/* Marks the trace as not complete. */
void trace_note_damage(struct trace *trace, const struct block *block);
/* block_read(), noting any damage. */
uint8_t *trace_read_block(struct trace *trace, const struct block *block);
