/* What a request's time went to: an array of struct request_part, with like parts summed. */
#pragma once

#include "timeline/timeline.h"

#define PART(parts, i) (&g_array_index(parts, struct request_part, i))

GArray *parts_new(void);
void parts_add(GArray *parts, struct request_part part);

/*
 * Makes the parts add up to `length`, largest first. Samples only say where the running time went,
 * and what is left over was spent queued.
 */
void parts_settle(GArray *parts, uint64_t length, struct request_cause held_up_by);
