#include "output/html/flame.h"

#include "output/html/packed.h"
#include "timeline/numbers.h"

struct node {
	struct node *parent;
	const char *name;
	uint32_t depth;
	uint64_t ns;
	GSList *children; /* only of the nodes that are kept */
};

struct tree {
	GHashTable *lookup; /* by parent and name */
	GPtrArray *nodes;   /* the root first; owns them */
};

static guint hash_node(const void *key)
{
	const struct node *node = key;
	return g_str_hash(node->name) * 31 + g_direct_hash(node->parent);
}

static gboolean same_node(const void *one, const void *other)
{
	const struct node *a = one, *b = other;
	return a->parent == b->parent && g_str_equal(a->name, b->name);
}

static void free_node(void *node)
{
	g_slist_free(((struct node *)node)->children);
	g_free(node);
}

static struct node *descend(struct tree *tree, struct node *parent, const char *name, uint64_t ns)
{
	struct node key = {.parent = parent, .name = name, .depth = parent ? parent->depth + 1 : 0};
	struct node *node = g_hash_table_lookup(tree->lookup, &key);
	if (!node) {
		node = g_new(struct node, 1);
		*node = key;
		g_hash_table_add(tree->lookup, node);
		g_ptr_array_add(tree->nodes, node);
	}
	node->ns += ns;
	return node;
}

/* Below the stack come the call that waited and the lock, where there are any. */
static void add_entry(struct tree *tree, const struct summary *summary,
		      const struct profile_entry *entry)
{
	const struct definitions *definitions = trace_definitions(summary->trace);
	const struct stack *stack = definitions_stack(definitions, entry->stack);
	const struct lock_row *lock = summary_lock(summary, entry->object);
	struct node *node = descend(tree, NULL, "all", entry->weight);
	for (uint32_t i = stack->depth; i-- > 0;)
		node = descend(tree, node,
			       definitions_frame(definitions, stack->frames[i])->function,
			       entry->weight);
	if (entry->call != CALL_none)
		node = descend(tree, node, call_info(entry->call)->name, entry->weight);
	if (entry->leaf)
		node = descend(tree, node, entry->leaf, entry->weight);
	if (lock)
		descend(tree, node, lock->group->name, entry->weight);
}

/* The sort is stable, and a parent is made before its children, so it stays before them. */
static int by_width(const void *one, const void *other)
{
	const struct node *a = *(struct node *const *)one, *b = *(struct node *const *)other;
	return compare_numbers(b->ns, a->ns);
}

static struct packed *pack_tree(struct node *root, struct catalog *catalog)
{
	struct packed *nodes = packed_new("depth name ns");
	GQueue pending = G_QUEUE_INIT;
	for (const struct node *node = root; node; node = g_queue_pop_head(&pending)) {
		packed_add(nodes, node->depth, catalog_text(catalog, node->name),
			   (int64_t)node->ns);
		for (GSList *child = node->children; child; child = child->next)
			g_queue_push_head(&pending, child->data);
	}
	return nodes;
}

json_t *flame_json(struct profile *profile, enum profile_metric metric,
		   const struct summary *summary, size_t most_nodes, struct catalog *catalog)
{
	g_autoptr(GHashTable) lookup = g_hash_table_new(hash_node, same_node);
	g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(free_node);
	struct tree tree = {lookup, nodes};
	struct node *root = descend(&tree, NULL, "all", 0);
	const GPtrArray *entries = profile_entries(profile, metric);
	for (guint i = 0; i < entries->len; i++)
		add_entry(&tree, summary, entries->pdata[i]);

	g_ptr_array_sort(nodes, by_width);
	size_t kept = MIN(nodes->len, most_nodes);
	for (size_t i = 1; i < kept; i++) {
		struct node *node = nodes->pdata[i];
		node->parent->children = g_slist_prepend(node->parent->children, node);
	}
	return json_pack("{ss? sI so}", "unavailable", profile_unavailable(profile, metric),
			 "folded", (json_int_t)(nodes->len - kept), "nodes",
			 packed_finish(pack_tree(root, catalog)));
}
