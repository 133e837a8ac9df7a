/* Differences between readings of a thread's counters and allocator totals. */
#include "timeline/replay.h"

#include <string.h>

enum {
	/* The kernel rotates groups every few milliseconds: a shorter stretch is no fair sample. */
	SHORTEST_SCALED_NS = 20000000,
};

static const struct counter_delta unmeasured = {.value = UNMEASURED};

struct counter_delta counter_delta_between(const struct run_counter *counter,
					   const uint64_t *earlier, size_t earlier_count,
					   const uint64_t *later, size_t later_count)
{
	const size_t places[] = {counter->value_index, counter->times_index,
				 (size_t)counter->times_index + 1};
	uint64_t added[G_N_ELEMENTS(places)];

	if (counter->source != COUNTER_READ)
		return unmeasured;
	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		if (places[i] >= later_count || (earlier_count && places[i] >= earlier_count))
			return unmeasured;
		uint64_t before = earlier_count ? earlier[places[i]] : 0;
		if (later[places[i]] == UNMEASURED || later[places[i]] < before)
			return unmeasured;
		added[i] = later[places[i]] - before;
	}
	uint64_t value = added[0], enabled = added[1], running = added[2];
	if (!later[places[0]] && !later[places[2]] && !(enabled && counter->one_core_type))
		return unmeasured; /* it never ran */
	if (running >= enabled || counter->one_core_type)
		return (struct counter_delta){.value = value};
	if (!running || enabled < SHORTEST_SCALED_NS)
		return unmeasured;
	unsigned __int128 scaled = (unsigned __int128)value * enabled / running;
	return scaled < UNMEASURED ? (struct counter_delta){(uint64_t)scaled, true} : unmeasured;
}

static void reading_set(struct reading *reading, const uint64_t *values, uint32_t count)
{
	if (count > reading->capacity) {
		reading->values = g_renew(uint64_t, reading->values, count);
		reading->capacity = count;
	}
	if (count)
		memcpy(reading->values, values, count * sizeof *values);
	reading->count = count;
}

void readings_copy(struct readings *to, const struct readings *from)
{
	struct reading counters = to->counters;
	reading_set(&counters, from->counters.values, from->counters.count);
	counters.time = from->counters.time;
	*to = *from;
	to->counters = counters;
}

static void store(struct readings *readings, const struct event *event)
{
	if (event->kind == EVENT_COUNTERS) {
		reading_set(&readings->counters, event->values, event->value_count);
		readings->counters.time = event->flags & FLAG_CARRIED ? UINT64_MAX : event->time;
	} else if (event->value_count >= G_N_ELEMENTS(readings->allocator)) {
		memcpy(readings->allocator, event->values, sizeof readings->allocator);
	}
}

void readings_take(struct thread *thread, const struct event *event)
{
	store(&thread->latest, event);
	if (event->flags & FLAG_CARRIED) {
		store(&thread->base, event);
		thread->counters_partial = true;
	} else if (event->kind == EVENT_COUNTERS) {
		thread->counters_read = true;
	}
}

static struct counter_delta subtract(const struct run_counter *counter, const struct thread *thread,
				     const struct readings *earlier, bool counters_read)
{
	const struct readings *later = &thread->latest;
	if (counter->source == COUNTER_SWITCHES && thread->has_switches)
		return (struct counter_delta){.value = later->switches - earlier->switches};
	if (counter->source == COUNTER_MIGRATIONS && thread->has_switches)
		return (struct counter_delta){.value = later->migrations - earlier->migrations};
	if (!counters_read)
		return unmeasured;
	return counter_delta_between(counter, earlier->counters.values, earlier->counters.count,
				     later->counters.values, later->counters.count);
}

void readings_subtract(const struct replay *replay, const struct thread *thread,
		       const struct readings *earlier, bool counters_read,
		       struct counter_delta *counters, struct allocator_delta *allocator)
{
	const GArray *known = replay->run->counters;
	for (guint i = 0; i < known->len; i++)
		counters[i] = subtract(&g_array_index(known, struct run_counter, i), thread,
				       earlier, counters_read);

	const uint64_t *now = thread->latest.allocator, *then = earlier->allocator;
	if (replay->run->groups & GROUP_BIT(GROUP_ALLOC))
		*allocator = (struct allocator_delta){
			excess(now[0], then[0]), excess(now[1], then[1]), excess(now[2], then[2])};
	else
		*allocator = (struct allocator_delta){UNMEASURED, UNMEASURED, UNMEASURED};
}

void readings_close(struct replay *replay, struct thread *thread, bool exited)
{
	struct allocator_delta allocator;
	readings_subtract(replay, thread, &thread->base, thread->counters_read, replay->deltas,
			  &allocator);
	add_measured(&thread->told.allocator.calls, allocator.calls);
	add_measured(&thread->told.allocator.bytes, allocator.bytes);
	add_measured(&thread->told.allocator.ns, allocator.ns);

	if (thread->has_switches || thread->switches_read)
		thread->told.switches = thread->latest.switches;
	if (thread->has_switches)
		thread->told.migrations = thread->latest.migrations;

	/* Readings are not taken at the edges of a window or a gap, only near them. */
	bool near = thread->counters_partial || !exited;
	for (guint i = 0; i < replay->run->counters->len; i++) {
		enum counter_source source =
			g_array_index(replay->run->counters, struct run_counter, i).source;
		struct counter_delta *total = &thread->counters[i];
		add_measured(&total->value, replay->deltas[i].value);
		if (source == COUNTER_SWITCHES)
			total->value = thread->told.switches;
		if (source == COUNTER_READ && total->value != UNMEASURED)
			total->estimated |= replay->deltas[i].estimated || near;
	}
	readings_copy(&thread->base, &thread->latest);
	thread->counters_read = false;
}
