/* Gives the definitions of several traces numbers in one. Equal names and stacks share theirs. */
#pragma once

#include "trace/writer.h"

/* The numbers given so far. */
struct numbering {
	struct trace_writer *writer;
	uint32_t last[DEFINITION_KIND_COUNT];
	GHashTable *by_digest; /* so that memory does not grow with the length of names */
};

/* One input's numbers in the output. */
struct renumbering {
	uint32_t *shared[DEFINITION_KIND_COUNT]; /* strings, frames and stacks */
	uint32_t base[DEFINITION_KIND_COUNT];    /* objects and processes follow those before */
};

void numbering_init(struct numbering *numbering, struct trace_writer *writer);
void numbering_clear(struct numbering *numbering);
/* Writes the definitions that are new. `hosts` renumbers those. False if numbers run out. */
MUST_CHECK bool numbering_add(struct numbering *numbering, const struct definitions *definitions,
			      const uint32_t *hosts, struct renumbering *renumbering);
void renumbering_clear(struct renumbering *renumbering);

/* `id` is below the input's definitions_limit(). */
static inline uint32_t renumber(const struct renumbering *renumbering, enum definition_kind kind,
				uint32_t id)
{
	if (id == 0)
		return 0;
	return renumbering->shared[kind] ? renumbering->shared[kind][id]
					 : renumbering->base[kind] + id;
}
