/* Sorted arrays of elements that each start with a range of addresses. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct range {
	uint64_t start, end;
};

void ranges_sort(GArray *ranges);
/* The last element to start at or before `address`, if it holds that address; else NULL. */
void *ranges_find(GArray *ranges, uint64_t address);
