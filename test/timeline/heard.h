/* Replays a scripted trace and keeps all that an observer hears, for tests to look at. */
#pragma once

#include "support/assertions.h"
#include "support/script.h"
#include "timeline/timeline.h"

#define MS UINT64_C(1000000)

struct heard_thread {
	struct timeline_thread final;
	GString *spans;                     /* "R0-10 B10-30 P30-35" */
	GPtrArray *waits, *holds, *regions; /* copies, in the order told */
	uint64_t span_ns[STATE_COUNT], span_end;
};

struct heard {
	struct trace *trace;
	struct timeline_totals totals;
	GPtrArray *threads; /* by index */
};

/* These also assert what must hold of every replay: spans tile, shares add up, and so on. */
struct heard *hear_window(struct trace *trace, struct timeline_filter filter);
struct heard *hear(struct script *script, uint64_t end);

const struct heard_thread *heard_thread(const struct heard *heard, const struct actor *actor);
const struct wait *heard_wait(const struct heard *heard, const struct actor *actor, guint nth);
const struct hold *heard_hold(const struct heard *heard, const struct actor *actor, guint nth);
const struct region *heard_region(const struct heard *heard, const struct actor *actor, guint nth);
/* The sum of a holder's shares in a wait. NULL is nobody. */
struct blame_share share_of(const struct wait *wait, const struct actor *holder);

#define assert_spans(heard, actor, expected)                                                       \
	cr_assert_str_eq(heard_thread(heard, actor)->spans->str, expected, "spans are %s",         \
			 heard_thread(heard, actor)->spans->str)
