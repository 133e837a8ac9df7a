/* What limits the run, in a few sentences, ranked by what a fix would gain. */
#pragma once

#include "analysis/summary.h"

/* X(ID, its name in JSON) */
#define FINDING_KINDS(X)                                                                           \
	X(DEADLOCK, "deadlock")                                                                    \
	X(HANG, "hang")                                                                            \
	X(INVERSION, "inversion")                                                                  \
	X(LOCK, "lock")                                                                            \
	X(FUNCTION, "function")                                                                    \
	X(STAGE, "stage")                                                                          \
	X(BARRIER, "barrier")                                                                      \
	X(WAIT, "wait")                                                                            \
	X(YIELD, "yield")                                                                          \
	X(OVERSUBSCRIPTION, "oversubscription")                                                    \
	X(QUOTA, "cpu_quota")

enum finding_kind {
#define X(id, name) FINDING_##id,
	FINDING_KINDS(X)
#undef X
};

const char *finding_kind_name(enum finding_kind kind);

/* Its strings hold names from the program, which may contain any character. */
struct finding {
	enum finding_kind kind;
	char *subject; /* the lock, function or thread */
	char *text;    /* one to three whole sentences, not wrapped */
	char *whatif;  /* the flags of `weft whatif` that repeat the prediction, or NULL */
	/* Where to look in the source; "" and 0 if unknown. They live as long as the trace. */
	const char *function, *file;
	uint32_t line;
	double predicted_speedup; /* 0 where none applies: null in JSON */
	uint64_t delay_ns;        /* caused to threads that had work, or UNMEASURED */
	/* Where to look in the run: its worst instance. */
	uint64_t begin, end;
	uint32_t thread_index; /* or NO_THREAD */
	uint32_t tid;          /* or 0 */
	uint32_t object;       /* the lock or barrier, or 0 */
};

struct findings {
	GArray *items;        /* struct finding, the most important first; may be empty */
	char *verdict;        /* what to say instead when there are none; else NULL */
	bool ranked_by_delay; /* the run's length was set from outside; a note says so */
	GPtrArray *notes;     /* whole sentences on how far to trust them; print them after */
};

/* Collects what findings need during a replay that other observers may share. */
struct finder;

struct finder *finder_new(struct trace *trace, const struct timeline_filter *filter);
struct timeline_observer finder_observer(struct finder *finder);

struct critical_path;
struct deadlocks;
struct inversions;

/* After the replay. Any of the last three may be NULL. Frees the finder. */
struct findings *finder_finish(struct finder *finder, const struct summary *summary,
			       const struct critical_path *path, const struct deadlocks *deadlocks,
			       const struct inversions *inversions);
void findings_free(struct findings *findings);
