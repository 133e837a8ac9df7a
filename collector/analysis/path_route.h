/* What the three steps of the critical path hand to one another. */
#pragma once

#include "analysis/critical_path.h"

/* A stretch of the path that stays on one thread. */
struct leg {
	uint64_t begin, end;
	uint64_t woken_until; /* it starts inside a wait whose cause has passed */
	uint64_t held_since;
	uint32_t thread_index;
	uint32_t taken_lock;              /* what that wait was for, if for a lock */
	uint32_t held_lock, holder_stack; /* what the next leg is waiting for */
	bool timed_out;                   /* it starts with a wait that did, until `woken_until` */
};

/* Replays again to see what lay along the legs, which tile the window and are latest first. */
void path_survey(struct critical_path *path, struct trace *trace,
		 const struct timeline_filter *window, const GArray *legs, uint32_t thread_count);

/* Sums the path's time by stack, and then by function. */
struct path_profile;

struct path_profile *path_profile_new(void);
/* `preempted_ns`: the thread's time off its core, outside waits, since its sample before. */
void path_profile_add_sample(struct path_profile *profile, uint32_t stack, uint64_t ns,
			     uint64_t preempted_ns);
void path_profile_add_span(struct path_profile *profile, const struct span *span,
			   enum path_activity activity, uint64_t ns);
/* Frees the profile. `unsampled_ns` is running time of threads too short to have a sample. */
GArray *path_profile_finish(struct path_profile *profile, const struct definitions *definitions,
			    const struct critical_path *path, uint64_t unsampled_ns);
