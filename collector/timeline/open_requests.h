/* The requests that are under way as a window ends, so that the next one knows when they began. */
#pragma once

#include "timeline/timeline.h"

struct unanswered {
	uint64_t channel;
	uint64_t begin;
	uint32_t thread_id;
};

/* A set of struct unanswered, for a filter's `open_requests`. */
GHashTable *open_requests_new(void);
/* Keeps it up to date through a replay, which may be the one whose filter has it. */
struct timeline_observer open_requests_observer(GHashTable *open);
/* Those at `time`, as far as a short replay before it shows. */
GHashTable *open_requests_at(struct trace *trace, uint64_t time);
