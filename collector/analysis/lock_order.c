/* Builds the graph of which locks were taken inside which. */
#include "analysis/order_graph.h"
#include "base/numbers.h"

enum {
	MAX_HELD = 64,
	MAX_EDGES = 1 << 18,
	MAX_WITNESSES = 32, /* of an edge: the earliest half, and the latest */
};

struct held {
	uint32_t object, stack;
	struct lock_node *node; /* made when it is first needed */
	bool reader;
};

struct locker {
	GArray *held;
	uint64_t era; /* advances when it creates or joins a thread */
};

struct lock_order {
	struct order_graph graph;
	GArray *lockers;     /* by thread index */
	GHashTable *current; /* struct lock_node by object */
	GHashTable *edges, *locksets;
	bool recorded, incomplete;
};

#define HELD(locker, i) g_array_index((locker)->held, struct held, i)

static struct locker *locker_at(const struct lock_order *order, uint32_t index)
{
	return &g_array_index(order->lockers, struct locker, index);
}

static void node_free(void *pointer)
{
	struct lock_node *node = pointer;
	g_ptr_array_unref(node->edges);
	g_ptr_array_unref(node->reverse_edges);
	g_free(node);
}

static void edge_free(void *pointer)
{
	g_array_unref(((struct order_edge *)pointer)->witnesses);
	g_free(pointer);
}

static struct lock_node *node_of(struct lock_order *order, struct held *held)
{
	void *key = GUINT_TO_POINTER(held->object);
	if (!held->node)
		held->node = g_hash_table_lookup(order->current, key);
	if (!held->node) {
		held->node = g_new(struct lock_node, 1);
		*held->node = (struct lock_node){.number = order->graph.nodes->len,
						 .edges = g_ptr_array_new(),
						 .reverse_edges = g_ptr_array_new()};
		g_ptr_array_add(order->graph.nodes, held->node);
		g_hash_table_insert(order->current, key, held->node);
	}
	return held->node;
}

static GBytes *lockset_of(struct lock_order *order, const struct locker *locker)
{
	struct lock_use uses[MAX_HELD];
	for (guint i = 0; i < locker->held->len; i++)
		uses[i] =
			(struct lock_use){node_of(order, &HELD(locker, i)), HELD(locker, i).reader};

	g_autoptr(GBytes) wanted = g_bytes_new(uses, locker->held->len * sizeof *uses);
	GBytes *known = g_hash_table_lookup(order->locksets, wanted);
	if (!known)
		g_hash_table_add(order->locksets, known = g_bytes_ref(wanted));
	return known;
}

static void add_witness(struct order_edge *edge, const struct witness *witness)
{
	struct witness *all = (void *)edge->witnesses->data;
	for (guint i = 0; i < edge->witnesses->len; i++) {
		if (all[i].step.thread_index == witness->step.thread_index &&
		    all[i].era == witness->era && all[i].lockset == witness->lockset &&
		    all[i].wanted_as_reader == witness->wanted_as_reader) {
			all[i].last_time = witness->last_time;
			return;
		}
	}
	if (edge->witnesses->len < MAX_WITNESSES)
		g_array_append_vals(edge->witnesses, witness, 1);
	else
		all[MAX_WITNESSES / 2 + edge->replaced++ % (MAX_WITNESSES / 2)] = *witness;
}

static struct order_edge *edge_between(struct lock_order *order, struct lock_node *from,
				       struct lock_node *to)
{
	struct order_edge *edge =
		pair_table_entry(order->edges, pair_key(from->number, to->number), sizeof *edge);
	if (!edge->witnesses) {
		edge->from = from;
		edge->to = to;
		edge->witnesses = g_array_new(false, false, sizeof(struct witness));
		g_ptr_array_add(from->edges, edge);
		g_ptr_array_add(to->reverse_edges, edge);
	}
	return edge;
}

static void add_edges(struct lock_order *order, const struct timeline_thread *thread,
		      struct held *wanted, uint64_t time)
{
	const struct locker *locker = locker_at(order, thread->index);
	if (g_hash_table_size(order->edges) >= MAX_EDGES ||
	    g_hash_table_size(order->locksets) >= MAX_EDGES) {
		order->incomplete = true;
		return;
	}
	struct witness witness = {.step = {.thread_index = thread->index,
					   .process = thread->process,
					   .tid = thread->tid,
					   .name = thread->name,
					   .wanted = wanted->object,
					   .wanted_stack = wanted->stack,
					   .time = time},
				  .last_time = time,
				  .era = locker->era,
				  .lockset = lockset_of(order, locker),
				  .wanted_as_reader = wanted->reader};
	for (guint i = 0; i < locker->held->len; i++) {
		const struct held *held = &HELD(locker, i);
		witness.step.held = held->object;
		witness.step.held_stack = held->stack;
		witness.held_as_reader = held->reader;
		add_witness(edge_between(order, held->node, node_of(order, wanted)), &witness);
	}
}

static int place_of(const struct locker *locker, uint32_t object)
{
	int place = (int)locker->held->len - 1;
	while (place >= 0 && HELD(locker, place).object != object)
		place--;
	return place;
}

static void take_acquire(struct lock_order *order, const struct timeline_thread *thread,
			 const struct event *event)
{
	struct locker *locker = locker_at(order, thread->index);
	struct held wanted = {.object = event->object,
			      .stack = event->stack,
			      .reader = call_takes_read_lock(event->call)};
	/* A condition's wait takes its mutex back without any limit. */
	bool may_block =
		!call_gives_up(event->call) && !(event->flags & (FLAG_CARRIED | FLAG_LATE));

	if (!event->object || place_of(locker, event->object) >= 0)
		return;
	if (locker->held->len && may_block)
		add_edges(order, thread, &wanted, event->time);
	if (locker->held->len < MAX_HELD)
		g_array_append_val(locker->held, wanted);
	else
		order->incomplete = true;
}

static void on_event(void *context, const struct timeline_thread *thread, int cpu,
		     const struct event *event)
{
	struct lock_order *order = context;
	enum call_role role = call_info(event->call)->role;
	(void)cpu;
	if (event->kind == EVENT_ACQUIRE)
		take_acquire(order, thread, event);
	else if ((role == ROLE_INIT || role == ROLE_DESTROY) && event->result == RESULT_OK)
		g_hash_table_remove(order->current, GUINT_TO_POINTER(event->object));
}

static void on_hold(void *context, const struct hold *hold)
{
	struct locker *locker = locker_at(context, hold->thread->index);
	int place = place_of(locker, hold->object);
	if (place >= 0)
		g_array_remove_index(locker->held, (guint)place);
}

static void add_precedent(struct lock_order *order, uint32_t index, struct precedent precedent)
{
	g_array_append_val(order->graph.precedents->pdata[index], precedent);
}

static void on_thread_start(void *context, const struct timeline_thread *thread,
			    const struct timeline_thread *creator)
{
	struct lock_order *order = context;
	struct locker locker = {.held = g_array_new(false, false, sizeof(struct held))};

	(void)creator;
	g_array_append_val(order->lockers, locker);
	g_ptr_array_add(order->graph.precedents,
			g_array_new(false, false, sizeof(struct precedent)));
	if (thread->creator_index == NO_THREAD)
		return;
	locker_at(order, thread->creator_index)->era++;
	add_precedent(order, thread->index,
		      (struct precedent){thread->start, thread->created_at, thread->creator_index});
}

static void on_wait(void *context, const struct wait *wait)
{
	if (wait->joined_index == NO_THREAD)
		return;
	locker_at(context, wait->thread->index)->era++;
	add_precedent(context, wait->thread->index,
		      (struct precedent){wait->end, wait->end, wait->joined_index});
}

struct lock_order *lock_order_new(struct trace *trace)
{
	struct lock_order *order = g_new(struct lock_order, 1);
	*order = (struct lock_order){
		.graph = {.definitions = trace_definitions(trace),
			  .nodes = g_ptr_array_new_with_free_func(node_free),
			  .precedents =
				  g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)},
		.lockers = g_array_new(false, false, sizeof(struct locker)),
		.current = g_hash_table_new(NULL, NULL),
		.edges = pair_table_new(edge_free),
		.locksets = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						  (GDestroyNotify)g_bytes_unref, NULL),
		.recorded = trace_run(trace)->groups & GROUP_BIT(GROUP_ORDER),
	};
	return order;
}

struct timeline_observer lock_order_observer(struct lock_order *order)
{
	if (!order->recorded)
		return (struct timeline_observer){0};
	return (struct timeline_observer){.context = order,
					  .thread_start = on_thread_start,
					  .wait = on_wait,
					  .hold = on_hold,
					  .event = on_event,
					  .event_kinds =
						  EVENT_BIT(EVENT_ACQUIRE) | EVENT_BIT(EVENT_CALL),
					  .all_threads = true};
}

struct inversions *lock_order_finish(struct lock_order *order)
{
	struct inversions *inversions = NULL;
	if (order->recorded) {
		inversions = g_new(struct inversions, 1);
		inversions->cycles = g_array_new(false, false, sizeof(struct inversion));
		inversions->incomplete = order->incomplete;
		order_search(&order->graph, inversions);
	}
	for (uint32_t i = 0; i < order->lockers->len; i++)
		g_array_unref(locker_at(order, i)->held);
	g_array_unref(order->lockers);
	g_ptr_array_unref(order->graph.nodes);
	g_ptr_array_unref(order->graph.precedents);
	g_hash_table_unref(order->current);
	g_hash_table_unref(order->edges);
	g_hash_table_unref(order->locksets);
	g_free(order);
	return inversions;
}

void inversions_free(struct inversions *inversions)
{
	if (!inversions)
		return;
	for (guint i = 0; i < inversions->cycles->len; i++)
		g_array_unref(g_array_index(inversions->cycles, struct inversion, i).steps);
	g_array_unref(inversions->cycles);
	g_free(inversions);
}
