#include "timeline/replay.h"

enum {
	/* Deeper regions are counted, to keep the pairing, and their time stays in their parent. */
	MAX_REGION_DEPTH = 256,
};

/* Entries past the path's length are spare, and keep their buffers. */
struct open_region {
	uint64_t begin, children_ns;
	bool carried;
	struct readings readings;
};

#define REGION(thread, i) g_array_index((thread)->regions, struct open_region, i)

void regions_begin(struct thread *thread, const struct event *event)
{
	if (!thread->regions) {
		thread->regions = g_array_new(false, true, sizeof(struct open_region));
		thread->region_path = g_array_new(false, false, sizeof(uint32_t));
	}
	guint depth = thread->region_path->len;
	if (depth >= MAX_REGION_DEPTH) {
		thread->regions_too_deep++;
		return;
	}
	if (depth == thread->regions->len)
		g_array_set_size(thread->regions, depth + 1);
	g_array_append_vals(thread->region_path, &event->object, 1);

	struct open_region *region = &REGION(thread, depth);
	region->begin = event->time;
	region->children_ns = 0;
	region->carried = event->flags & FLAG_CARRIED;
	readings_copy(&region->readings, &thread->latest);
}

static void close_region(struct replay *replay, struct thread *thread, uint64_t time,
			 bool unfinished)
{
	guint depth = thread->region_path->len;
	const struct open_region *open = &REGION(thread, depth - 1);
	struct region region = {.thread = &thread->told,
				.begin = open->begin,
				.end = time,
				.path = (const void *)thread->region_path->data,
				.depth = depth,
				.children_ns = open->children_ns,
				.carried = open->carried,
				.unfinished = unfinished,
				.counters = replay->deltas};

	/* An unclosed region still has the reading that its thread made as it ended. */
	uint64_t read_at = thread->latest.counters.time;
	bool read =
		open->readings.counters.count && open->readings.counters.time == open->begin &&
		(read_at == time || (unfinished && thread->told.exited && read_at > open->begin));
	readings_subtract(replay, thread, &open->readings, read, replay->deltas, &region.allocator);
	TELL(replay->regions, &thread->told, region, &region);

	if (depth > 1)
		REGION(thread, depth - 2).children_ns += time - open->begin;
	g_array_set_size(thread->region_path, depth - 1);
}

static guint open_count(const struct thread *thread)
{
	return thread->regions ? thread->region_path->len : 0;
}

void regions_end(struct replay *replay, struct thread *thread, uint64_t time)
{
	if (thread->regions_too_deep)
		thread->regions_too_deep--;
	else if (open_count(thread))
		close_region(replay, thread, time, false);
	else if (thread->told.selected)
		replay->totals->surplus_region_ends++;
}

uint64_t regions_abandon(struct replay *replay, struct thread *thread, uint64_t time)
{
	uint64_t count = open_count(thread) + thread->regions_too_deep;
	thread->regions_too_deep = 0;
	while (open_count(thread))
		close_region(replay, thread, time, true);
	return count;
}

void regions_free(struct thread *thread)
{
	if (!thread->regions)
		return;
	for (guint i = 0; i < thread->regions->len; i++)
		g_free(REGION(thread, i).readings.counters.values);
	g_array_unref(thread->regions);
	g_array_unref(thread->region_path);
}
