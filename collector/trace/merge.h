/* Streams several traces into one, aligned by the wall clock at the start of each. */
#pragma once

#include "trace/trace.h"
#include "trace/writer.h"

struct merge;

MUST_CHECK struct merge *merge_new(const char *output, GError **error);
/* `offset_ns` is added to this input's wall clock. Its definitions are written, not kept. */
MUST_CHECK bool merge_add(struct merge *merge, struct trace *trace, int64_t offset_ns,
			  GError **error);
/* Writes the events. The last input's progress callback is told of the whole. */
MUST_CHECK bool merge_finish(struct merge *merge, struct trace_totals *totals, GError **error);
/* Leaves no output, unless it was finished. The traces stay the caller's, to close after this. */
void merge_free(struct merge *merge);
/* Sentences about the inputs so far, which the output will hold too. */
const GPtrArray *merge_warnings(const struct merge *merge);
