#include "record/transport/merge.h"

enum {
	/* Two clocks meet here, and they agree no better than this. */
	CLOCK_TOLERANCE_NS = 2000,
	/* The low bits of a time are noise, and would be over a quarter of the file. */
	COARSE_STEP_NS = 128,
};

static inline const struct record *peek(const struct recording_clock *clock, struct source *source)
{
	const struct record *record = queue_peek(&source->queue);
	if (!record)
		return NULL;
	source->next_time =
		source->in_ticks ? recording_clock_from_ticks(clock, record->time) : record->time;

	return record;
}

static struct source *source_of(struct heap_node *node)
{
	return (struct source *)node;
}

/* What the kernel stamps, and the edges of system calls. Holds and regions can be much shorter. */
static inline bool may_be_coarse(const struct source *source, const struct record *record)
{
	if (!source->in_ticks || record->kind == RECORD_TRANSFER)
		return true;
	if (record->kind != RECORD_WAIT_BEGIN && record->kind != RECORD_WAIT_END)
		return false;
	enum event_group group = call_info(record->call)->group;
	return group == GROUP_SCHED || group == GROUP_IO;
}

/* Returns whether the source has more. */
static bool take_until(struct sink *sink, const struct recording_clock *clock,
		       struct source *source, uint64_t until, struct courtesy *courtesy)
{
	const struct record *record = queue_peek(&source->queue);

	do {
		if (G_LIKELY(source->next_time >= sink->time))
			sink->time +=
				(source->next_time - sink->time) &
				-(uint64_t)(may_be_coarse(source, record) ? COARSE_STEP_NS : 1);
		else if (source->next_time + CLOCK_TOLERANCE_NS < sink->time)
			sink->run->late_events++;
		queue_pop(&source->queue, record);
		source->take(source, record);
		courtesy_step(courtesy);
		record = peek(clock, source);
	} while (record && source->next_time <= until);
	source->complete_until = MAX(source->complete_until, sink->time);
	return record != NULL;
}

static uint64_t limit_after_dry(struct source *source, uint64_t limit)
{
	if (source->ran_dry)
		source->ran_dry(source);
	return source->expecting ? MIN(limit, source->complete_until) : limit;
}

void merge_sources(struct sink *sink, const struct recording_clock *clock, struct source **sources,
		   size_t count, uint64_t limit, struct courtesy courtesy)
{
	g_autofree struct heap_node **nodes = g_new(struct heap_node *, count);
	struct heap heap = {nodes};

	for (size_t i = 0; i < count; i++) {
		if (peek(clock, sources[i]))
			heap_add(&heap, &sources[i]->node, (double)sources[i]->next_time);
		else
			limit = limit_after_dry(sources[i], limit);
	}
	while (heap.count && source_of(nodes[0])->next_time <= limit) {
		struct source *earliest = source_of(nodes[0]);
		uint64_t until = limit;
		for (size_t child = 1; child <= 2 && child < heap.count; child++)
			until = MIN(until, source_of(nodes[child])->next_time);
		if (take_until(sink, clock, earliest, until, &courtesy)) {
			heap_update(&heap, &earliest->node, (double)earliest->next_time);
		} else {
			heap_remove(&heap, &earliest->node);
			limit = limit_after_dry(earliest, limit);
		}
	}
	sink->time = MAX(sink->time, limit);
}
