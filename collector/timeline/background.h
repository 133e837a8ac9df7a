/* Whether a thread's work is fixed, or goes on until the others are done. */
#pragma once

#include "timeline/timeline.h"

struct background_tracker;

struct background_tracker *background_new(const struct definitions *definitions);
void background_free(struct background_tracker *tracker);
/* It follows the same replay as any observer. */
struct timeline_observer background_observer(struct background_tracker *tracker);
/* Sets its `stop`, just before the thread's end is published. */
void background_decide(struct background_tracker *tracker, struct timeline_thread *thread);
