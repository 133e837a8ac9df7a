/* Windows while they are being filled. Spans come later than steps, so the two are matched last. */
#pragma once

#include "analysis/whatif/graph.h"

enum {
	DRAFT_SLOTS = 24
};

/* A span that is no wait for a core. */
struct stretch {
	uint64_t begin, end;
	bool running, in_call;
};

struct strand_draft {
	uint32_t thread;
	GArray *steps, *stretches, *samples, *tallies; /* each may be NULL */
};

struct window_draft {
	uint64_t begin, end; /* the end is UINT64_MAX while it is open */
	uint64_t stands_until;
	GHashTable *strands; /* by thread */
};

struct drafts {
	GArray *windows, *gaps;
	uint64_t from, to, next_opening;
	uint64_t slot_ends[DRAFT_SLOTS];
	unsigned slot;      /* that the replay has come to */
	size_t size, limit; /* in steps */
	bool is_whole;
};

void drafts_init(struct drafts *drafts, struct trace *trace, const struct timeline_filter *filter,
		 size_t limit);
/* The thread's draft in the window that is open at `now`, the replay's time; else NULL. */
struct strand_draft *drafts_now(struct drafts *drafts, uint32_t thread, uint64_t now);
/* The windows that overlap a time, from `*place` on, which starts at 0. NULL after the last. */
struct window_draft *drafts_next(const struct drafts *drafts, uint64_t begin, uint64_t end,
				 guint *place);
struct strand_draft *drafts_strand(struct drafts *drafts, struct window_draft *window,
				   uint32_t thread);
void drafts_append(struct drafts *drafts, GArray **array, const void *item, size_t size);
/* Turns them into the graph's windows, once its threads are known. */
void drafts_finish(struct drafts *drafts, struct graph *graph,
		   const struct timeline_totals *totals);
