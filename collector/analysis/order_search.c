/* Finds the cycles of the lock order whose steps could all be under way at one time. */
#include "analysis/order_graph.h"

#include <string.h>

enum {
	MAX_CYCLE_LENGTH = 256,
	MAX_CYCLES = 100,
	MAX_STEPS = 50000000,
};

struct search {
	const struct order_graph *graph;
	struct inversions *found;
	GHashTable *signatures;
	int64_t steps_left;

	guint length; /* of the cycles now sought */
	bool could_go_deeper;
	struct order_edge *edges[MAX_CYCLE_LENGTH];
	const struct witness *witnesses[MAX_CYCLE_LENGTH];
};

static bool spend_step(struct search *search)
{
	if (search->steps_left-- > 0 && search->found->cycles->len < MAX_CYCLES)
		return true;
	search->found->incomplete = true;
	search->steps_left = 0;
	return false;
}

static void prune(GPtrArray *pending, struct lock_node *node)
{
	if (node->pruned || (node->live_in && node->live_out))
		return;
	node->pruned = true;
	g_ptr_array_add(pending, node);
}

/* A lock that nothing leads to, or that leads to nothing, is in no cycle. Usually none is left. */
static void prune_dead_ends(const GPtrArray *nodes)
{
	g_autoptr(GPtrArray) pending = g_ptr_array_new();
	for (guint i = 0; i < nodes->len; i++) {
		struct lock_node *node = nodes->pdata[i];
		node->live_in = node->reverse_edges->len;
		node->live_out = node->edges->len;
		prune(pending, node);
	}
	while (pending->len) {
		const struct lock_node *node = g_ptr_array_remove_index(pending, pending->len - 1);
		for (guint i = 0; i < node->edges->len; i++) {
			struct order_edge *edge = node->edges->pdata[i];
			edge->to->live_in--;
			prune(pending, edge->to);
		}
		for (guint i = 0; i < node->reverse_edges->len; i++) {
			struct order_edge *edge = node->reverse_edges->pdata[i];
			edge->from->live_out--;
			prune(pending, edge->from);
		}
	}
}

/* Whether creations and joins put every occurrence of `a` before the first of `b`. */
static bool precedes(struct search *search, const struct witness *a, const struct witness *b)
{
	if (a->last_time > b->step.time)
		return false;
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(struct precedent));
	g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL); /* precedents, by thread */
	struct precedent at = {.until = b->step.time, .thread_index = b->step.thread_index};

	for (guint next = 0; at.thread_index != a->step.thread_index; next++) {
		const GArray *all = search->graph->precedents->pdata[at.thread_index];
		void *key = GUINT_TO_POINTER(at.thread_index);
		guint i = GPOINTER_TO_UINT(g_hash_table_lookup(followed, key));
		for (; i < all->len && spend_step(search); i++) {
			const struct precedent *earlier = &g_array_index(all, struct precedent, i);
			if (earlier->since > at.until)
				break;
			if (earlier->until >= a->last_time)
				g_array_append_vals(pending, earlier, 1);
		}
		g_hash_table_insert(followed, key, GUINT_TO_POINTER(i));
		if (next == pending->len)
			return !search->steps_left; /* in doubt, raise no alarm */
		at = g_array_index(pending, struct precedent, next);
	}
	return true;
}

static bool share_a_gate(GBytes *left, GBytes *right)
{
	size_t a_size, b_size;
	const struct lock_use *a = g_bytes_get_data(left, &a_size);
	const struct lock_use *b = g_bytes_get_data(right, &b_size);
	for (size_t i = 0; i < a_size / sizeof *a; i++)
		for (size_t j = 0; j < b_size / sizeof *b; j++)
			if (a[i].node == b[j].node && !(a[i].reader && b[j].reader))
				return true;
	return false;
}

static bool blocks(const struct witness *holder, const struct witness *taker)
{
	return !(holder->held_as_reader && taker->wanted_as_reader);
}

static bool fits(struct search *search, guint depth, const struct witness *witness)
{
	if (depth && !blocks(witness, search->witnesses[depth - 1]))
		return false;
	if (depth + 1 == search->length && !blocks(search->witnesses[0], witness))
		return false;
	for (guint i = 0; i < depth; i++) {
		const struct witness *other = search->witnesses[i];
		if (other->step.thread_index == witness->step.thread_index ||
		    share_a_gate(other->lockset, witness->lockset) ||
		    precedes(search, other, witness) || precedes(search, witness, other))
			return false;
	}
	return true;
}

/* Chooses a witness for each edge of the cycle, from `depth` on. */
static bool cast_witnesses(struct search *search, guint depth)
{
	if (depth == search->length)
		return true;
	const GArray *all = search->edges[depth]->witnesses;
	for (guint i = 0; i < all->len && spend_step(search); i++) {
		search->witnesses[depth] = &g_array_index(all, struct witness, i);
		if (fits(search, depth, search->witnesses[depth]) &&
		    cast_witnesses(search, depth + 1))
			return true;
	}
	return false;
}

/* The same for all cycles of the same code over the same array of locks. */
static char *signature(const struct search *search, const struct inversion_step *step)
{
	const char *held = definitions_object(search->graph->definitions, step->held)->name;
	const char *wanted = definitions_object(search->graph->definitions, step->wanted)->name;
	return g_strdup_printf("%u %u %.*s %.*s", step->held_stack, step->wanted_stack,
			       (int)strcspn(held, "[+"), held, (int)strcspn(wanted, "[+"), wanted);
}

static void add_cycle(struct search *search)
{
	struct inversion cycle = {g_array_new(false, false, sizeof(struct inversion_step))};
	bool is_new = false;
	for (guint i = 0; i < search->length; i++) {
		const struct inversion_step *step = &search->witnesses[i]->step;
		search->edges[i]->in_cycle = true;
		is_new |= g_hash_table_add(search->signatures, signature(search, step));
		g_array_append_vals(cycle.steps, step, 1);
	}
	if (is_new)
		g_array_append_val(search->found->cycles, cycle);
	else
		g_array_unref(cycle.steps);
}

/* Each cycle is found once, from its lowest-numbered lock. */
static void extend(struct search *search, const struct lock_node *first, struct lock_node *node,
		   guint depth)
{
	node->on_trail = true;
	for (guint i = 0; i < node->edges->len && spend_step(search); i++) {
		struct order_edge *edge = search->edges[depth] = node->edges->pdata[i];
		bool is_last = depth + 1 == search->length;
		if (edge->explained || edge->to->pruned || edge->to->number < first->number)
			continue;
		if (is_last && edge->to == first && cast_witnesses(search, 0))
			add_cycle(search);
		else if (is_last)
			search->could_go_deeper |= !edge->to->on_trail;
		else if (!edge->to->on_trail)
			extend(search, first, edge->to, depth + 1);
	}
	node->on_trail = false;
}

static void search_one_length(struct search *search)
{
	const GPtrArray *nodes = search->graph->nodes;
	search->could_go_deeper = false;
	for (guint i = 0; i < nodes->len; i++) {
		struct lock_node *node = nodes->pdata[i];
		if (!node->pruned)
			extend(search, node, node, 0);
	}
	for (guint i = 0; i < nodes->len; i++) {
		const GPtrArray *edges = ((const struct lock_node *)nodes->pdata[i])->edges;
		for (guint j = 0; j < edges->len; j++) {
			struct order_edge *edge = edges->pdata[j];
			edge->explained = edge->in_cycle;
		}
	}
}

void order_search(const struct order_graph *graph, struct inversions *inversions)
{
	struct search search = {
		.graph = graph,
		.found = inversions,
		.signatures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.steps_left = MAX_STEPS,
		.could_go_deeper = true,
	};
	guint threads = graph->precedents->len; /* each step needs one of its own */

	prune_dead_ends(graph->nodes);
	for (search.length = 2; search.could_go_deeper && search.length <= threads;
	     search.length++) {
		if (search.length > MAX_CYCLE_LENGTH) {
			inversions->incomplete = true;
			break;
		}
		search_one_length(&search);
	}
	g_hash_table_unref(search.signatures);
}
