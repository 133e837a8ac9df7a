/* An open trace, as the parts of this stage that read its blocks see it. */
#pragma once

#include "trace/layout.h"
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

/* Marks the trace as not complete. */
void trace_note_damage(struct trace *trace, const struct block *block);
/* block_read(), noting any damage. */
uint8_t *trace_read_block(struct trace *trace, const struct block *block);

/* The kind of definition that such a reference names, or DEFINITION_KIND_COUNT. */
static inline enum definition_kind referred_kind(enum event_reference reference)
{
	return reference == REFERS_OBJECT    ? DEFINITION_OBJECT
	       : reference == REFERS_STRING  ? DEFINITION_STRING
	       : reference == REFERS_PROCESS ? DEFINITION_PROCESS
					     : DEFINITION_KIND_COUNT;
}

/* Calls `visit` for each definition that an event or key in the sound blocks refers to. */
void blocks_visit_references(int fd, const GArray *blocks,
			     void (*visit)(void *context, enum definition_kind kind, uint32_t id),
			     void *context);
