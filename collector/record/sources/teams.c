#include "record/sources/teams.h"

#include "record/processes/objects.h"
#include "record/processes/stacks.h"
#include "record/sink/ids.h"

uint32_t teams_stack_of(const struct tracked_process *process, uint64_t region)
{
	return process->regions
		       ? GPOINTER_TO_UINT(g_hash_table_lookup(process->regions, (void *)region))
		       : 0;
}

/* What the workers of one leader wait on between regions. No program has this address. */
static uint32_t dock_of(struct tracked_thread *leader, uint32_t stack)
{
	return objects_use(leader->process, ~(uint64_t)leader->tid, OBJECT_FUTEX, stack, false);
}

static void begin_region(struct sink *sink, struct tracked_thread *leader,
			 const struct record *record)
{
	struct tracked_process *process = leader->process;
	uint64_t body = record_argument(record, 0);
	uint32_t stack =
		body ? stacks_of_function(process, body) : stacks_of_record(leader, record);

	process->regions = process->regions ?: g_hash_table_new(NULL, NULL);
	if (!teams_stack_of(process, record->object) || record->stack > RECORD_STACK_SITE) {
		g_hash_table_insert(process->regions, (void *)record->object,
				    GUINT_TO_POINTER(stack));
		ids_pin(sink->ids, DEFINITION_STACK, stack);
	}
	objects_use(process, record->object, OBJECT_BARRIER, stack,
		    record->stack <= RECORD_STACK_SITE);
	sink_emit(sink, &(struct event){.kind = EVENT_CALL,
					.call = CALL_omp_parallel,
					.thread = leader->id,
					.object = dock_of(leader, stack),
					.stack = stack});
}

static void end_region(struct sink *sink, struct tracked_thread *leader, uint64_t address)
{
	uint32_t stack = teams_stack_of(leader->process, address);
	uint32_t barrier = objects_use(leader->process, address, OBJECT_BARRIER, stack, true);

	for (GList *link = leader->process->threads.head; link; link = link->next) {
		struct tracked_thread *worker = link->data;
		struct pending_wait *wait = &worker->wait;
		if (!wait->is_open || wait->object != barrier)
			continue;
		sink_emit(sink, &(struct event){.kind = EVENT_WAIT_END,
						.call = wait->call,
						.thread = worker->id,
						.object = barrier});
		wait->call = CALL_omp_idle;
		wait->object = dock_of(leader, stack);
		sink_emit(sink, &(struct event){.kind = EVENT_WAIT_BEGIN,
						.call = wait->call,
						.thread = worker->id,
						.object = wait->object,
						.stack = stack});
	}
	sink_emit(sink, &(struct event){.kind = EVENT_CALL,
					.call = CALL_omp_parallel_end,
					.thread = leader->id,
					.object = barrier,
					.stack = stack});
}

void teams_take(struct sink *sink, struct tracked_thread *leader, const struct record *record)
{
	if (record->call == CALL_omp_parallel)
		begin_region(sink, leader, record);
	else
		end_region(sink, leader, record->object);
}
