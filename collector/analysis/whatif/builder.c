#include "analysis/whatif/builder.h"

#include "analysis/whatif/drafts.h"
#include "analysis/whatif/machine.h"
#include "analysis/whatif/roles.h"
#include "base/numbers.h"
#include "timeline/gaps.h"

struct live_node {
	uint32_t readers, waiting_writers;
	int64_t level; /* of a semaphore */
};

struct builder {
	struct graph *graph;
	struct drafts drafts;
	struct machine_meter *meter;
	uint32_t *node_of_object;
	GArray *live_nodes;
	GArray *failed_tries; /* by thread: the lock that it has just failed to take */
};

static uint32_t node_of(struct builder *builder, uint32_t object)
{
	struct graph *graph = builder->graph;

	if (object && !builder->node_of_object[object]) {
		struct node node = {
			object, definitions_object(trace_definitions(graph->trace), object)->kind};
		builder->node_of_object[object] = graph->nodes->len;
		g_array_append_val(graph->nodes, node);
		g_array_set_size(builder->live_nodes, graph->nodes->len);
	}
	return builder->node_of_object[object];
}

static struct node *node_at(struct builder *builder, uint32_t object)
{
	uint32_t node = node_of(builder, object);
	return graph_node(builder->graph, node);
}

static struct live_node *live_node(struct builder *builder, uint32_t object)
{
	uint32_t node = node_of(builder, object);
	return &g_array_index(builder->live_nodes, struct live_node, node);
}

static uint32_t *failed_try(const struct builder *builder, const struct timeline_thread *thread)
{
	return &g_array_index(builder->failed_tries, uint32_t, thread->index);
}

static void add(struct builder *builder, const struct timeline_thread *thread, uint64_t time,
		struct step step)
{
	struct strand_draft *strand = drafts_now(&builder->drafts, thread->index, time);

	step.begin = step.end = time;
	if (strand)
		drafts_append(&builder->drafts, &strand->steps, &step, sizeof step);
}

static void add_edge(struct builder *builder, const struct timeline_thread *thread, uint64_t time,
		     uint32_t waker, uint64_t wake_time)
{
	add(builder, thread, time,
	    (struct step){
		    .wait = {.waker = waker, .wake_time = wake_time, .cause = CAUSE_OBSERVED}});
}

static void on_thread_start(void *context, const struct timeline_thread *thread,
			    G_GNUC_UNUSED const struct timeline_thread *creator)
{
	struct builder *builder = context;
	struct graph *graph = builder->graph;
	bool has_creator = thread->creator_index < thread->index;
	struct graph_thread added = {
		.process = thread->process,
		.entry_stack = thread->entry_stack,
		.family = has_creator ? graph_thread(graph, thread->creator_index)->family
				      : thread->index,
		.start = thread->start,
		.is_main = thread->is_main};

	/* In a window, the threads of a process have no creators. */
	if (!has_creator && thread->index &&
	    graph_thread(graph, thread->index - 1)->process == thread->process)
		added.family = graph_thread(graph, thread->index - 1)->family;
	g_array_append_val(graph->threads, added);
	g_array_set_size(builder->failed_tries, graph->threads->len);
	machine_note_start(builder->meter);
	add_edge(builder, thread, thread->start, thread->creator_index, thread->created_at);
}

static void on_thread_end(void *context, const struct timeline_thread *thread)
{
	struct builder *builder = context;
	struct graph *graph = builder->graph;
	struct graph_thread *ended = graph_thread(graph, thread->index);

	ended->name = thread->name;
	ended->end = thread->end;
	ended->exited = thread_was_seen_to_exit(thread);
	ended->ended_by_exit = thread->ended_by_exit;
	ended->stop = thread->stop;
	graph->interrupted |= !thread->exited;
	graph->running_ns += thread->state_ns[STATE_RUNNING];
	graph->unplaced_ns += thread->states_estimated
				      ? MIN(thread->state_ns[STATE_PREEMPTED], thread->guessed_ns)
				      : 0;
	machine_note_end(builder->meter);
}

static void on_span(void *context, const struct span *span)
{
	struct builder *builder = context;
	struct stretch stretch = {span->begin, span->end, span->state == STATE_RUNNING,
				  span->wait_class != WAIT_NONE};
	guint place = 0;

	machine_note_span(builder->meter, span);
	if (span->state == STATE_PREEMPTED || span->wait_class == WAIT_WEFT)
		return;
	drafts_now(&builder->drafts, span->thread->index, span->end);
	for (struct window_draft *window;
	     (window = drafts_next(&builder->drafts, span->begin, span->end, &place));) {
		GArray **all =
			&drafts_strand(&builder->drafts, window, span->thread->index)->stretches;
		struct stretch *last =
			*all ? &g_array_index(*all, struct stretch, (*all)->len - 1) : NULL;
		if (last && last->end == stretch.begin && last->running && stretch.running)
			last->end = stretch.end;
		else
			drafts_append(&builder->drafts, all, &stretch, sizeof stretch);
	}
}

static void note_stack(struct builder *builder, const struct timeline_thread *thread,
		       uint32_t stack)
{
	uint32_t *whole = &graph_thread(builder->graph, thread->index)->whole_stack;

	if (!*whole && definitions_stack(trace_definitions(builder->graph->trace), stack)->extent ==
			       STACK_WHOLE)
		*whole = stack;
}

static void on_wait_begin(void *context, const struct wait *wait)
{
	struct builder *builder = context;

	machine_note_wait_begin(builder->meter, wait);
	if (call_info(wait->call)->object_kind != OBJECT_RWLOCK)
		return;
	struct live_node *lock = live_node(builder, wait->object);
	if (call_takes_read_lock(wait->call))
		node_at(builder, wait->object)->readers_yielded +=
			lock->readers && lock->waiting_writers;
	else
		lock->waiting_writers++;
}

static struct step step_of_wait(struct builder *builder, const struct wait *wait)
{
	const struct graph *graph = builder->graph;
	bool pauses = wait->class == WAIT_SLEEP || wait->class == WAIT_YIELD;
	struct step step = {.stack = wait->stack,
			    .node = node_of(builder, pauses ? *failed_try(builder, wait->thread)
							    : wait->object),
			    .wait = {.waker = wait->waker_index,
				     .wake_time = wait->wake_time,
				     .mutex = node_of(builder, wait->mutex),
				     .round = (uint32_t)wait->round,
				     .class = (uint8_t)wait->class,
				     .call = (uint8_t)wait->call,
				     .cause = (uint8_t)wait->cause,
				     .unfinished = wait->unfinished,
				     .timed_out = wait->result == RESULT_TIMED_OUT,
				     .for_room = wait->for_room,
				     .for_gil = wait->for_gil,
				     .for_child = call_info(wait->call)->role == ROLE_CHILD_WAIT,
				     .idle = wait->idle,
				     .loops = wait->calls > 1}};

	/* It left an OpenMP barrier to run a task, and will be back. */
	if (wait->class == WAIT_BARRIER && wait->result == RESULT_INTERRUPTED)
		step.wait.class = WAIT_FUTEX;
	if (wait->cause == CAUSE_INFERRED)
		step.wait.cause = CAUSE_OBSERVED;
	/* The holds of such a lock are only known while it is waited for. */
	if (wait->sampled && step.node)
		graph_node(graph, step.node)->passed_on = true;
	if (wait->joined_index < graph->threads->len) {
		step.wait.waker = wait->joined_index;
		step.wait.wake_time = graph_thread(graph, wait->joined_index)->end;
	}
	if (wait->unfinished && call_info(wait->call)->role == ROLE_SLEEP)
		step.wait.cause = CAUSE_TIMER;
	return step;
}

static void add_transfer(struct builder *builder, const struct timeline_thread *thread,
			 uint64_t time, enum step_kind kind, struct step step, uint32_t object)
{
	step.kind = kind;
	step.node = node_of(builder, object);
	graph_node(builder->graph, step.node)->logged++;
	live_node(builder, object)->level +=
		kind == STEP_RECEIVE ? -(int64_t)step.transfer.amount : step.transfer.amount;
	add(builder, thread, time, step);
}

static void on_wait(void *context, const struct wait *wait)
{
	struct builder *builder = context;
	struct step step = step_of_wait(builder, wait);
	guint place = 0;

	machine_note_wait(builder->meter, wait);
	note_stack(builder, wait->thread, wait->stack);
	*failed_try(builder, wait->thread) = 0;
	if (call_info(wait->call)->object_kind == OBJECT_RWLOCK &&
	    !call_takes_read_lock(wait->call))
		live_node(builder, wait->object)->waiting_writers--;
	drafts_now(&builder->drafts, wait->thread->index, wait->end);
	for (struct window_draft *window;
	     (window = drafts_next(&builder->drafts, wait->begin, wait->end, &place));) {
		struct step part = step;
		part.begin = MAX(wait->begin, window->begin);
		part.end = MIN(wait->end, window->end);
		part.wait.unfinished |= wait->end > window->end;
		drafts_append(&builder->drafts,
			      &drafts_strand(&builder->drafts, window, wait->thread->index)->steps,
			      &part, sizeof part);
	}
	if (wait->class == WAIT_SEMAPHORE && wait->result == RESULT_OK && !wait->unfinished)
		add_transfer(builder, wait->thread, wait->end, STEP_RECEIVE,
			     (struct step){.stack = wait->stack, .transfer.amount = 1},
			     wait->object);
}

static struct step step_of_hold(struct builder *builder, const struct hold *hold,
				enum step_kind kind)
{
	return (struct step){.kind = kind,
			     .stack = hold->stack,
			     .node = node_of(builder, hold->object),
			     .hold.shared = hold->reader};
}

static void on_hold_begin(void *context, const struct hold *hold)
{
	struct builder *builder = context;
	struct step step = step_of_hold(builder, hold, STEP_ACQUIRE);
	struct node *lock = graph_node(builder->graph, step.node);

	lock->logged += !(hold->flags & (FLAG_LATE | FLAG_SAMPLED));
	if (hold->reader) {
		struct live_node *live = live_node(builder, hold->object);
		lock->readers_passed +=
			live->readers++ && live->waiting_writers && !(hold->flags & FLAG_WAITED);
	}
	step.hold.for_condition = call_info(hold->call)->role == ROLE_CONDITION_WAIT;
	add(builder, hold->thread, hold->flags & FLAG_LATE ? hold->logged_at : hold->begin, step);
}

static void on_hold(void *context, const struct hold *hold)
{
	struct builder *builder = context;
	struct step step = step_of_hold(builder, hold, STEP_RELEASE);

	graph_node(builder->graph, step.node)->passed_on |= hold->released_by_other;
	if (hold->reader)
		live_node(builder, hold->object)->readers--;
	add(builder, hold->thread, hold->end, step);
}

static void on_counted(void *context, const struct counted *counted)
{
	struct builder *builder = context;
	guint place = 0;

	if (counted->result != RESULT_OK || !counted->object)
		return;
	node_at(builder, counted->object)->counted += counted->count;
	for (struct window_draft *window;
	     counted->held_ns != UNMEASURED &&
	     (window = drafts_next(&builder->drafts, counted->begin, counted->end, &place));) {
		uint64_t inside =
			MIN(counted->end, window->end) - MAX(counted->begin, window->begin);
		struct tally tally = {node_of(builder, counted->object),
				      (double)part_of(counted->held_ns, inside + 1,
						      counted->end - counted->begin + 1)};
		drafts_append(
			&builder->drafts,
			&drafts_strand(&builder->drafts, window, counted->thread->index)->tallies,
			&tally, sizeof tally);
	}
}

static void on_transfer(void *context, const struct transfer *transfer)
{
	struct builder *builder = context;
	struct step step = {.stack = transfer->stack,
			    .transfer = {(uint32_t)transfer->amount,
					 node_of(builder, transfer->reverse), transfer->serving}};

	node_at(builder, transfer->channel)->capacity = transfer->capacity;
	builder->graph->has_requests |= transfer->serving;
	if (transfer->kind == TRANSFER_END_OF_FILE && !transfer->outside)
		add_edge(builder, transfer->thread, transfer->time, transfer->closer_index,
			 transfer->closed_at);
	else if (transfer->amount)
		add_transfer(builder, transfer->thread, transfer->time,
			     transfer->kind == TRANSFER_SEND ? STEP_SEND : STEP_RECEIVE, step,
			     transfer->channel);
}

/* Its number may be that of a destroyed one, which left a value behind. */
static void reset_semaphore(struct builder *builder, const struct timeline_thread *thread,
			    const struct event *init)
{
	int64_t rise = CLAMP(init->value, 0, INT32_MAX) - live_node(builder, init->object)->level;

	add_transfer(builder, thread, init->time, rise < 0 ? STEP_RECEIVE : STEP_SEND,
		     (struct step){.stack = init->stack, .transfer.amount = (uint32_t)ABS(rise)},
		     init->object);
}

static void take_call(struct builder *builder, const struct timeline_thread *thread,
		      const struct event *event)
{
	const struct call_info *call = call_info(event->call);
	struct step step = {.stack = event->stack, .transfer.amount = 1};

	if (event->result == RESULT_BUSY && object_kind_is_lock(call->object_kind))
		*failed_try(builder, thread) = event->object;
	if (event->call == CALL_sched_setaffinity || event->call == CALL_pthread_setaffinity_np)
		machine_note_affinity(builder->meter);
	if (event->result != RESULT_OK || !event->object)
		return;
	if (call->role == ROLE_SIGNAL || call->role == ROLE_BROADCAST)
		add_transfer(builder, thread, event->time, STEP_SIGNAL, step, event->object);
	else if (call->role == ROLE_SEMAPHORE_POST)
		add_transfer(builder, thread, event->time, STEP_SEND, step, event->object);
	else if (call->role == ROLE_SEMAPHORE_WAIT)
		add_transfer(builder, thread, event->time, STEP_RECEIVE, step, event->object);
	else if (event->call == CALL_sem_init)
		reset_semaphore(builder, thread, event);
}

static void on_event(void *context, const struct timeline_thread *thread, G_GNUC_UNUSED int cpu,
		     const struct event *event)
{
	struct builder *builder = context;

	if (event->kind == EVENT_CALL) {
		take_call(builder, thread, event);
	} else if (event->kind == EVENT_WAIT_END) {
		machine_note_return(builder->meter, thread);
	} else {
		struct strand_draft *strand =
			drafts_now(&builder->drafts, thread->index, event->time);
		struct graph_sample sample = {event->time, event->stack};
		note_stack(builder, thread, event->stack);
		if (strand)
			drafts_append(&builder->drafts, &strand->samples, &sample, sizeof sample);
	}
}

static void on_region_begin(void *context, const struct region *region)
{
	struct builder *builder = context;
	uint32_t name = region->path[region->depth - 1];

	g_hash_table_add(
		builder->graph->regions,
		(void *)definitions_string(trace_definitions(builder->graph->trace), name));
	add(builder, region->thread, region->begin,
	    (struct step){.kind = STEP_ENTER, .region = name});
}

static void on_region(void *context, const struct region *region)
{
	add(context, region->thread, region->end,
	    (struct step){.kind = STEP_LEAVE, .region = region->path[region->depth - 1]});
}

/* A dependency that is not met when the task begins is waited for somewhere inside it. */
static void add_dependencies(struct builder *builder, const struct task *task, uint64_t time)
{
	for (size_t i = 0; i < task->dependency_count; i++) {
		const struct task_dependency *earlier = &task->dependencies[i];
		if (earlier->end <= time && earlier->thread_index != task->thread->index)
			add_edge(builder, task->thread, time, earlier->thread_index, earlier->end);
	}
}

static void on_task_begin(void *context, const struct task *task)
{
	add_dependencies(context, task, task->begin);
}

static void on_task(void *context, const struct task *task)
{
	add_dependencies(context, task, task->end);
}

static void on_request(void *context, const struct request *request)
{
	struct graph *graph = ((struct builder *)context)->graph;

	for (size_t i = 0; i < request->part_count; i++) {
		graph->request_ns += request->parts[i].ns;
		graph->parked_ns += request->parts[i].is_parked ? request->parts[i].ns : 0;
	}
}

static void on_gap(void *context, uint64_t begin, uint64_t end)
{
	struct builder *builder = context;

	gaps_add(builder->drafts.gaps, begin, end);
	builder->graph->interrupted |= end == builder->drafts.to;
}

struct timeline_observer builder_observer(struct builder *builder)
{
	return (struct timeline_observer){.context = builder,
					  .thread_start = on_thread_start,
					  .thread_end = on_thread_end,
					  .span = on_span,
					  .wait_begin = on_wait_begin,
					  .wait = on_wait,
					  .hold_begin = on_hold_begin,
					  .hold = on_hold,
					  .counted = on_counted,
					  .transfer = on_transfer,
					  .request = on_request,
					  .gap = on_gap,
					  .region_begin = on_region_begin,
					  .region = on_region,
					  .task_begin = on_task_begin,
					  .task = on_task,
					  .event = on_event,
					  .event_kinds = EVENT_BIT(EVENT_CALL) |
							 EVENT_BIT(EVENT_SAMPLE) |
							 EVENT_BIT(EVENT_WAIT_END),
					  .all_threads = true};
}

struct builder *builder_new(struct trace *trace, const struct timeline_filter *filter, size_t limit)
{
	struct builder *builder = g_new(struct builder, 1);
	struct graph *graph = g_new(struct graph, 1);

	*graph = (struct graph){.trace = trace,
				.threads = g_array_new(false, false, sizeof(struct graph_thread)),
				.nodes = g_array_new(false, true, sizeof(struct node)),
				.windows = g_ptr_array_new(),
				.regions = g_hash_table_new(g_str_hash, g_str_equal)};
	*builder = (struct builder){
		.graph = graph,
		.meter = machine_meter_new(trace),
		.node_of_object =
			g_new0(uint32_t,
			       definitions_limit(trace_definitions(trace), DEFINITION_OBJECT) + 1),
		.live_nodes = g_array_new(false, true, sizeof(struct live_node)),
		.failed_tries = g_array_new(false, true, sizeof(uint32_t))};
	g_array_set_size(graph->nodes, 1);
	g_array_set_size(builder->live_nodes, 1);
	drafts_init(&builder->drafts, trace, filter, limit);
	return builder;
}

static void note_others(struct graph *graph, const struct timeline_totals *totals)
{
	const struct run *run = trace_run(graph->trace);

	/* The figure is for the whole recording. */
	if (run->hosts->len == 1 && totals->recorded_ns >= trace_end_time(graph->trace))
		graph->others_ns = (double)excess(run_host(run, 0)->busy_ns,
						  graph->running_ns + run->collector_cpu_ns);
}

struct graph *builder_finish(struct builder *builder, const struct timeline_totals *totals)
{
	struct graph *graph = builder->graph;

	graph->lost_events = totals->lost_events + totals->lost_kernel_events;
	machine_meter_finish(builder->meter, graph);
	note_others(graph, totals);
	roles_assign(graph);
	drafts_finish(&builder->drafts, graph, totals);
	g_free(builder->node_of_object);
	g_array_unref(builder->live_nodes);
	g_array_unref(builder->failed_tries);
	g_free(builder);
	return graph;
}
