#include "symbols/ranges.h"

#include "base/numbers.h"

static int compare_starts(const void *one, const void *other)
{
	const struct range *a = one, *b = other;

	return compare_numbers(a->start, b->start);
}

void ranges_sort(GArray *ranges)
{
	g_array_sort(ranges, compare_starts);
}

void *ranges_find(GArray *ranges, uint64_t address)
{
	size_t size = g_array_get_element_size(ranges), low = 0, high = ranges->len;
	struct range *last = NULL;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct range *range = (void *)(ranges->data + middle * size);

		if (range->start <= address) {
			last = range;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return last && address < last->end ? last : NULL;
}
