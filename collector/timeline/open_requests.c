#include "timeline/open_requests.h"

#include "base/numbers.h"

#define LOOK_BACK_NS UINT64_C(10000000000)

GHashTable *open_requests_new(void)
{
	return pair_table_new(g_free);
}

static void on_transfer(void *context, const struct transfer *transfer)
{
	if (!transfer->serving || !transfer->reverse)
		return;
	if (transfer->kind != TRANSFER_RECEIVE) {
		uint64_t input = transfer->kind == TRANSFER_END_OF_FILE ? transfer->channel
									: transfer->reverse;
		g_hash_table_remove(context, &input);
		return;
	}
	struct unanswered *request = pair_table_entry(context, transfer->channel, sizeof *request);
	request->begin = request->begin ?: transfer->time;
	request->thread_id = transfer->thread->id;
}

static void on_pause(void *context, G_GNUC_UNUSED const struct timeline_thread *thread,
		     G_GNUC_UNUSED int cpu, G_GNUC_UNUSED const struct event *event)
{
	g_hash_table_remove_all(context);
}

struct timeline_observer open_requests_observer(GHashTable *open)
{
	return (struct timeline_observer){.context = open,
					  .transfer = on_transfer,
					  .event = on_pause,
					  .event_kinds = EVENT_BIT(EVENT_PAUSE),
					  .all_threads = true};
}

static bool has_sockets(const struct definitions *definitions)
{
	for (uint32_t id = 1; id < definitions_limit(definitions, DEFINITION_OBJECT); id++)
		if (definitions_object(definitions, id)->kind == OBJECT_SOCKET)
			return true;
	return false;
}

GHashTable *open_requests_at(struct trace *trace, uint64_t time)
{
	GHashTable *open = open_requests_new();
	struct timeline_observer observer = open_requests_observer(open);

	if (time > trace_start_time(trace) && has_sockets(trace_definitions(trace)))
		timeline_replay(trace,
				&(struct timeline_filter){excess(time, LOOK_BACK_NS), time - 1},
				&observer, 1, NULL);
	return open;
}
