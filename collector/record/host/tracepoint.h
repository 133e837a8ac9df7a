#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tracepoint {
	uint64_t id;
	uint32_t field_offset; /* in a record */
};

/* One of the scheduler's, and one of its fields. False if tracefs cannot be read. */
bool tracepoint_find(const char *name, const char *field, struct tracepoint *tracepoint);
