/* The tree of weft_begin() regions: merged, and for each thread. */
#include "analysis/summary/table.h"

struct node {
	struct region_row row; /* first: the summary frees a node through its row */
	GPtrArray *children;
};

struct regions {
	struct summary *summary;
	GHashTable *nodes; /* a set, by parent, name and thread */
	GHashTable *names; /* a string's number to its interned text */
	GPtrArray *roots;
	GHashTable *cut; /* by thread, and name with depth */
};

static guint node_hash(const void *key)
{
	const struct region_row *row = key;
	return (g_direct_hash(row->parent) * 31 + g_direct_hash(row->name)) * 31 +
	       row->thread_index;
}

static gboolean node_equal(const void *left, const void *right)
{
	const struct region_row *a = left, *b = right;
	return a->parent == b->parent && a->name == b->name && a->thread_index == b->thread_index;
}

static void node_free(void *pointer)
{
	struct node *node = pointer;
	rows_free(node->children);
	g_free(node->row.counters);
	g_free(node);
}

static const char *name_of(struct regions *regions, uint32_t string)
{
	const char *name = g_hash_table_lookup(regions->names, GUINT_TO_POINTER(string));

	if (!name) {
		const struct definitions *definitions = trace_definitions(regions->summary->trace);
		name = summary_intern(regions->summary, definitions_string(definitions, string));
		g_hash_table_insert(regions->names, GUINT_TO_POINTER(string), (void *)name);
	}
	return name;
}

static struct node *child_of(struct regions *regions, struct node *parent, const char *name,
			     uint32_t thread_index)
{
	struct region_row key = {
		.name = name, .parent = (struct region_row *)parent, .thread_index = thread_index};
	struct node *node = g_hash_table_lookup(regions->nodes, &key);
	if (node)
		return node;

	node = g_new0(struct node, 1);
	node->row = key;
	node->row.depth = parent ? parent->row.depth + 1 : 0;
	node->row.counters = counters_new(regions->summary);
	node->row.allocator = ALLOCATOR_UNMEASURED;
	g_hash_table_add(regions->nodes, node);
	if (parent && !parent->children)
		parent->children = g_ptr_array_new();
	g_ptr_array_add(parent ? parent->children : regions->roots, node);
	return node;
}

static void add_region(struct regions *regions, const struct region *region, uint32_t thread_index,
		       uint64_t earlier_ns)
{
	struct node *node = NULL;
	uint64_t ns = region->end - region->begin;

	for (size_t i = 0; i < region->depth; i++)
		node = child_of(regions, node, name_of(regions, region->path[i]), thread_index);
	if (!node)
		return;
	struct region_row *row = &node->row;
	counters_add(regions->summary, row->counters, region->counters, row->count == 0);
	allocator_add(&row->allocator, &region->allocator);
	bool continues = earlier_ns != UNMEASURED && row->count;
	row->count += !continues;
	row->total_ns += ns;
	row->self_ns += ns - MIN(region->children_ns, ns);
	row->max_ns = MAX(row->max_ns, ns + (continues ? earlier_ns : 0));
}

static void on_region(void *context, const struct region *region)
{
	struct regions *regions = context;
	uint32_t subject =
		region->depth ? region->path[region->depth - 1] << 8 ^ (uint32_t)region->depth : 0;
	uint64_t earlier_ns =
		pieces_join(regions->cut, region->thread->index, subject, region->carried,
			    region->unfinished, region->end - region->begin);

	add_region(regions, region, NO_THREAD, earlier_ns);
	add_region(regions, region, region->thread->index, earlier_ns);
}

static struct timeline_observer start(struct summary *summary)
{
	struct regions *regions = g_new(struct regions, 1);

	*regions = (struct regions){summary, g_hash_table_new(node_hash, node_equal),
				    g_hash_table_new(NULL, NULL), g_ptr_array_new(),
				    pair_table_new(g_free)};
	return (struct timeline_observer){
		.context = regions, .region = summary_saw(summary, GROUP_USER) ? on_region : NULL};
}

/* The first to be listed comes last, as on a stack. */
static int in_reverse(const void *left, const void *right)
{
	const struct region_row *a = SORTED_ROW(right), *b = SORTED_ROW(left);
	return compare_numbers(a->thread_index, b->thread_index)
		       ?: DESCENDING(a->total_ns, b->total_ns) ?: strcmp(a->name, b->name);
}

static void list_depth_first(struct summary *summary, GPtrArray *pending)
{
	summary->regions = g_ptr_array_new_with_free_func(node_free);
	summary->thread_regions = g_ptr_array_new_with_free_func(node_free);
	g_ptr_array_sort(pending, in_reverse);
	while (pending->len) {
		struct node *node = g_ptr_array_steal_index(pending, pending->len - 1);
		bool merged = node->row.thread_index == NO_THREAD;
		g_ptr_array_add(merged ? summary->regions : summary->thread_regions, node);
		if (node->children) {
			g_ptr_array_sort(node->children, in_reverse);
			g_ptr_array_extend(pending, node->children, NULL, NULL);
		}
	}
}

static void finish(void *context)
{
	struct regions *regions = context;

	if (summary_saw(regions->summary, GROUP_USER))
		list_depth_first(regions->summary, regions->roots);
	g_hash_table_unref(regions->nodes);
	g_hash_table_unref(regions->names);
	g_ptr_array_unref(regions->roots);
	g_hash_table_unref(regions->cut);
	g_free(regions);
}

const struct table regions_table = {start, finish};
