/* A run as one self-contained page. source/types.d.ts describes the data that it carries. */
#pragma once

#include "timeline/timeline.h"

#include <stdio.h>

/* The most that a page holds of each thing. This bounds its size, and the memory to make it. */
struct html_budget {
	size_t threads;
	size_t segments; /* of all rows; beyond it, the shortest are merged */
	size_t waits;    /* with their wakers and holders: this many for locks, this many others */
	size_t holds;
	size_t flame_nodes;
	size_t stack_frames;
	size_t text_bytes;
};

#define HTML_BUDGET                                                                                \
	((struct html_budget){.threads = 120000,                                                   \
			      .segments = 400000,                                                  \
			      .waits = 50000,                                                      \
			      .holds = 50000,                                                      \
			      .flame_nodes = 20000,                                                \
			      .stack_frames = 1000000,                                             \
			      .text_bytes = 2500000})

/* The caller checks `out` for errors. */
void html_write(struct trace *trace, const struct timeline_filter *filter,
		const struct html_budget *budget, FILE *out);
