/*
 * Which row of the new run is which of the old. A fix moves addresses, offsets and lines, so rows
 * are matched in passes, each with a looser description of them than the one before. A pass pairs
 * rows only where both runs have equally many that fit one description, in the order of their
 * lines.
 */
#include "analysis/diff.h"
#include "base/numbers.h"

enum {
	MOST_PASSES = 6
};

struct candidate {
	const void *row;
	char *name;
	char *keys[MOST_PASSES]; /* NULL sits that pass out */
	uint32_t line;
	struct candidate *partner;
};

static void candidate_free(void *pointer)
{
	struct candidate *candidate = pointer;
	for (int pass = 0; pass < MOST_PASSES; pass++)
		g_free(candidate->keys[pass]);
	g_free(candidate->name);
	g_free(candidate);
}

static void diff_row_free(void *pointer)
{
	g_free(((struct diff_row *)pointer)->name);
	g_free(pointer);
}

static int by_line(const void *left, const void *right)
{
	const struct candidate *a = *(void *const *)left, *b = *(void *const *)right;
	return compare_numbers(a->line, b->line);
}

static GHashTable *unmatched_by_key(const GPtrArray *candidates, int pass)
{
	GHashTable *by_key = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						   (GDestroyNotify)g_ptr_array_unref);

	for (guint i = 0; i < candidates->len; i++) {
		struct candidate *candidate = candidates->pdata[i];
		if (candidate->partner || !candidate->keys[pass])
			continue;
		GPtrArray *alike = g_hash_table_lookup(by_key, candidate->keys[pass]);
		if (!alike)
			g_hash_table_insert(by_key, candidate->keys[pass],
					    alike = g_ptr_array_new());
		g_ptr_array_add(alike, candidate);
	}
	return by_key;
}

static void match_once(const GPtrArray *old, const GPtrArray *new, int pass)
{
	g_autoptr(GHashTable) old_by_key = unmatched_by_key(old, pass);
	g_autoptr(GHashTable) new_by_key = unmatched_by_key(new, pass);
	GHashTableIter each;
	void *key, *value;

	g_hash_table_iter_init(&each, old_by_key);
	while (g_hash_table_iter_next(&each, &key, &value)) {
		GPtrArray *before = value, *after = g_hash_table_lookup(new_by_key, key);
		if (!after || after->len != before->len)
			continue;
		g_ptr_array_sort(before, by_line);
		g_ptr_array_sort(after, by_line);
		for (guint i = 0; i < before->len; i++) {
			((struct candidate *)before->pdata[i])->partner = after->pdata[i];
			((struct candidate *)after->pdata[i])->partner = before->pdata[i];
		}
	}
}

typedef void (*describer)(const struct summary *summary, struct candidate *candidate);

static GPtrArray *candidates_of(const struct summary *summary, const GPtrArray *rows,
				describer describe)
{
	GPtrArray *candidates = g_ptr_array_new_with_free_func(candidate_free);

	for (guint i = 0; i < rows->len; i++) {
		struct candidate *candidate = g_new0(struct candidate, 1);
		candidate->row = rows->pdata[i];
		describe(summary, candidate);
		g_ptr_array_add(candidates, candidate);
	}
	return candidates;
}

static void add_row(GPtrArray *rows, const struct candidate *old, const struct candidate *new)
{
	struct diff_row *row = g_new(struct diff_row, 1);
	*row = (struct diff_row){.name = g_strdup(new ? new->name : old->name),
				 .old = old ? old->row : NULL,
				 .new = new ? new->row : NULL};
	g_ptr_array_add(rows, row);
}

static GPtrArray *match(const struct summary *old, const GPtrArray *old_rows,
			const struct summary *new, const GPtrArray *new_rows, describer describe)
{
	if (!old_rows || !new_rows)
		return NULL;
	g_autoptr(GPtrArray) before = candidates_of(old, old_rows, describe);
	g_autoptr(GPtrArray) after = candidates_of(new, new_rows, describe);
	GPtrArray *rows = g_ptr_array_new_with_free_func(diff_row_free);

	for (int pass = 0; pass < MOST_PASSES; pass++)
		match_once(before, after, pass);
	for (guint i = 0; i < after->len; i++)
		add_row(rows, ((struct candidate *)after->pdata[i])->partner, after->pdata[i]);
	for (guint i = 0; i < before->len; i++)
		if (!((struct candidate *)before->pdata[i])->partner)
			add_row(rows, before->pdata[i], NULL);
	return rows;
}

/* What is left of a name without what a rebuild changes. Sharding `lock` makes it `lock[]`. */
static char *lasting_name(const struct object *object)
{
	if (object->naming == NAMED_BY_ADDRESS)
		return g_strdup("");
	g_autofree char *stem = lock_name_stem(object);
	char *place = object->naming == NAMED_BY_SITE ? g_strrstr(stem, " (") : NULL;
	if (place)
		*place = '\0';
	g_auto(GStrv) parts = g_strsplit(stem, "[]", -1);
	return g_strjoinv("", parts);
}

static void describe_lock(const struct summary *summary, struct candidate *candidate)
{
	const struct definitions *definitions = trace_definitions(summary->trace);
	const struct lock_row *lock = candidate->row;
	const struct object *object = definitions_object(definitions, lock->object);
	const struct frame *site = summary_site(summary, object->stack);
	const struct site_row *waiter = lock->waiters ? lock->waiters->pdata[0] : NULL;
	g_autofree char *name = lasting_name(object);
	g_autofree char *file = g_path_get_basename(site->file);
	g_autofree char *place = g_strjoin("\n", name, file, site->function, NULL);

	candidate->name = g_strdup(lock->name);
	candidate->line = site->line;
	candidate->keys[0] = g_strdup(place);
	if (waiter)
		candidate->keys[1] = g_strjoin(
			"\n", place, summary_site(summary, waiter->stack)->function, NULL);
	if (!*name)
		return;
	candidate->keys[2] = g_strjoin("\n", place, lock->name, NULL);
	candidate->keys[3] = g_strjoin("\n", name, file, NULL);
	/* A variable may be first used somewhere else in each run. */
	candidate->keys[4] = g_strdup(lock->name);
	candidate->keys[5] = g_strdup(name);
}

static void describe_pool(const struct summary *summary G_GNUC_UNUSED, struct candidate *candidate)
{
	const struct pool_row *pool = candidate->row;

	candidate->name = g_strdup(pool->label);
	candidate->keys[0] = g_strjoin("\n", pool->pattern, pool->is_main ? "" : pool->entry, NULL);
	candidate->keys[1] = g_strdup(pool->label);
	candidate->keys[2] = g_strdup_printf("%d %s", pool->is_main, pool->pattern);
	/* The fixed program may go by another name, and its unnamed threads with it. */
	if (pool->is_main || *pool->entry)
		candidate->keys[3] = g_strdup(pool->is_main ? "" : pool->entry);
}

static void describe_region(const struct summary *summary G_GNUC_UNUSED,
			    struct candidate *candidate)
{
	GString *name = g_string_new(NULL), *key = g_string_new(NULL);

	for (const struct region_row *step = candidate->row; step; step = step->parent) {
		g_string_prepend(g_string_prepend(name, step->name), step->parent ? " > " : "");
		g_string_append_printf(key, "%zu %s", strlen(step->name), step->name);
	}
	candidate->name = g_string_free(name, FALSE);
	candidate->keys[0] = g_string_free(key, FALSE);
}

GPtrArray *diff_match_locks(const struct summary *old, const struct summary *new)
{
	return match(old, old->lock_groups, new, new->lock_groups, describe_lock);
}

GPtrArray *diff_match_pools(const struct summary *old, const struct summary *new)
{
	return match(old, old->pools, new, new->pools, describe_pool);
}

GPtrArray *diff_match_regions(const struct summary *old, const struct summary *new)
{
	return match(old, old->regions, new, new->regions, describe_region);
}
