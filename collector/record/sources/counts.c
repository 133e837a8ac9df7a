#include "record/sources/counts.h"

#include "record/sources/yields.h"

struct binding {
	uint64_t reported; /* the entry's state as far as we have emitted it */
	uint32_t index, object, stack;
	uint8_t call, result;
};

static void report(struct sink *sink, const struct slot_source *slot, struct binding *binding,
		   uint64_t state, uint64_t now)
{
	/* With another binding's number it counts something that we have yet to hear of. */
	if ((state ^ binding->reported) & ~COUNT_MASK || state <= binding->reported)
		return;
	uint64_t calls = state - binding->reported;
	uint64_t length = excess(now, slot->owner.counted_at);
	binding->reported = state;
	sink->tallies.counted_calls += calls;
	sink_emit(sink, &(struct event){.kind = EVENT_COUNT,
					.thread = slot->owner.thread->id,
					.call = binding->call,
					.result = binding->result,
					.object = binding->object,
					.stack = binding->stack,
					.value = (int64_t)calls,
					.values = &length,
					.value_count = 1});
}

void counts_bind(struct sink *sink, const struct session *session, struct slot_source *slot,
		 const struct record *record, uint32_t object, uint32_t stack)
{
	uint64_t index = record_argument(record, 0), old_state = record_argument(record, 1);

	if (index >= COUNT_SLOT_ENTRIES && !slot->extension) {
		slot->extension_offset = slot->shared->extension_offset;
		slot->extension =
			session_map(session, slot->extension_offset, COUNT_EXTENSION_BYTES);
	}
	if (!record->call ||
	    index >= COUNT_SLOT_ENTRIES + (slot->extension ? COUNT_EXTENSION_ENTRIES : 0))
		return;
	if (!slot->owner.bindings) {
		slot->owner.bindings = g_array_new(FALSE, FALSE, sizeof(struct binding));
		slot->owner.binding_positions = g_array_new(FALSE, TRUE, sizeof(guint));
		slot->owner.counted_at = sink->time;
	}
	GArray *bindings = slot->owner.bindings, *positions = slot->owner.binding_positions;
	if (index >= positions->len)
		g_array_set_size(positions, (guint)index + 1);

	guint *position = &g_array_index(positions, guint, index);
	if (*position)
		report(sink, slot, &g_array_index(bindings, struct binding, *position - 1),
		       old_state,
		       recording_clock_from_kernel(&session->clock, session->clock.latest.ns));
	else
		g_array_set_size(bindings, *position = bindings->len + 1);
	g_array_index(bindings, struct binding, *position - 1) =
		(struct binding){count_rebound(old_state),
				 (uint32_t)index,
				 object,
				 stack,
				 record->call,
				 record->result};
}

/* The tables are ahead of the merge, so each COUNT says how long its calls really took. */
void counts_collect(struct sink *sink, const struct session *session, struct slot_source *slot)
{
	uint64_t now = slot->owner.bindings ? recording_clock_now(&session->clock) : 0;

	for (guint i = 0; slot->owner.bindings && i < slot->owner.bindings->len; i++) {
		struct binding *binding = &g_array_index(slot->owner.bindings, struct binding, i);
		struct count_entry *entry =
			binding->index < COUNT_SLOT_ENTRIES
				? &slot->shared->counts[binding->index]
				: &slot->extension[binding->index - COUNT_SLOT_ENTRIES];
		/* Relaxed: the one word says both what is counted and how many. */
		report(sink, slot, binding,
		       atomic_load_explicit(&entry->state, memory_order_relaxed), now);
	}
	slot->owner.counted_at = now;
	/* Relaxed: a plain tally. With records waiting, some of it may be of a later run. */
	if (!queue_size(&slot->source.queue))
		yields_report(sink, slot->owner.thread, &slot->owner.yields_reported,
			      atomic_load_explicit(&slot->shared->counting.repeated_yields,
						   memory_order_relaxed));
}

void counts_collect_all(struct sink *sink, const struct session *session,
			const struct process_table *processes)
{
	g_autoptr(GPtrArray) threads = processes_threads(processes);
	for (guint i = 0; i < threads->len; i++) {
		struct tracked_thread *thread = threads->pdata[i];
		if (thread->slot)
			counts_collect(sink, session, thread->slot);
	}
}

void counts_keep_ids(struct sink *sink, const struct process_table *processes)
{
	g_autoptr(GPtrArray) threads = processes_threads(processes);
	for (guint i = 0; i < threads->len; i++) {
		const struct slot_source *slot = ((struct tracked_thread *)threads->pdata[i])->slot;
		const GArray *bindings = slot ? slot->owner.bindings : NULL;
		for (guint j = 0; bindings && j < bindings->len; j++) {
			const struct binding *binding = &g_array_index(bindings, struct binding, j);
			ids_keep(sink->ids, DEFINITION_OBJECT, binding->object);
			ids_keep(sink->ids, DEFINITION_STACK, binding->stack);
		}
	}
}
