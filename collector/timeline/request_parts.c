#include "timeline/request_parts.h"

#include "base/numbers.h"

enum {
	/* Past this many, new parts of a request are added to the last one. */
	MOST_PARTS = 128,
	/* Samples leave room for the parts that have the time. */
	MOST_SAMPLED_PARTS = 96,
};

GArray *parts_new(void)
{
	return g_array_new(false, false, sizeof(struct request_part));
}

void parts_add(GArray *parts, struct request_part part)
{
	guint i = 0;

	while (i < parts->len &&
	       (PART(parts, i)->activity != part.activity || PART(parts, i)->stack != part.stack ||
		PART(parts, i)->class != part.class))
		i++;
	if (i == parts->len && part.samples && i >= MOST_SAMPLED_PARTS)
		return;
	if (i == parts->len && i < MOST_PARTS) {
		if (part.ns)
			g_array_append_val(parts, part);
		return;
	}
	struct request_part *known = PART(parts, MIN(i, parts->len - 1));
	if (part.ns > known->ns && i < parts->len)
		known->cause = part.cause;
	known->ns += part.ns;
	known->samples += part.samples;
}

static int largest_first(const void *a, const void *b)
{
	return compare_numbers(((const struct request_part *)b)->ns,
			       ((const struct request_part *)a)->ns);
}

void parts_settle(GArray *parts, uint64_t length, struct request_cause held_up_by)
{
	uint64_t running = 0, samples = 0, total = 0, placed = 0;

	for (guint i = 0; i < parts->len; i++) {
		samples += PART(parts, i)->samples;
		running += PART(parts, i)->activity == REQUEST_RUNNING && !PART(parts, i)->samples
				   ? PART(parts, i)->ns
				   : 0;
	}
	for (guint i = 0; i < parts->len; i++) {
		struct request_part *part = PART(parts, i);
		if (part->activity == REQUEST_RUNNING && samples)
			part->ns = part_of(running, part->samples, samples);
		total += part->ns;
	}
	for (guint i = 0; i < parts->len; i++)
		placed += PART(parts, i)->ns =
			part_of(MIN(length, total), PART(parts, i)->ns, total);
	if (length - placed > parts->len)
		g_array_append_vals(parts,
				    &(struct request_part){REQUEST_QUEUED, .ns = length - placed,
							   .cause = held_up_by},
				    1);
	g_array_sort(parts, largest_first);
	while (parts->len && !PART(parts, parts->len - 1)->ns)
		g_array_set_size(parts, parts->len - 1);
}
