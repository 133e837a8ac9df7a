/* Rows by call stack. Two calls on one line differ in address, but a reader sees one site. */
#include "analysis/summary/table.h"
#include "symbols/frames.h"

struct sites {
	const struct definitions *definitions;
	GArray *same;        /* by stack; 0 until it is first asked for */
	GHashTable *by_text; /* a stack's frames, spelled out, to the first stack that had them */
	GHashTable *slots;
};

struct slot {
	const void *owner;
	uint32_t stack, variant;
	void *row;
};

static guint slot_hash(const void *key)
{
	const struct slot *slot = key;
	return (g_direct_hash(slot->owner) * 31 + slot->stack) * 2654435761U + slot->variant;
}

static gboolean slot_equal(const void *left, const void *right)
{
	const struct slot *a = left, *b = right;
	return a->owner == b->owner && a->stack == b->stack && a->variant == b->variant;
}

struct sites *sites_new(const struct definitions *definitions)
{
	struct sites *sites = g_new(struct sites, 1);
	sites->definitions = definitions;
	sites->same = g_array_new(FALSE, TRUE, sizeof(uint32_t));
	sites->by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	sites->slots = g_hash_table_new_full(slot_hash, slot_equal, g_free, NULL);
	return sites;
}

void sites_free(struct sites *sites)
{
	g_hash_table_unref(sites->by_text);
	g_hash_table_unref(sites->slots);
	g_array_unref(sites->same);
	g_free(sites);
}

/* A digest rather than the text, which for a C++ stack runs to many kilobytes. */
static char *digest_of(const struct definitions *definitions, const struct stack *stack)
{
	g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);

	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = definitions_frame(definitions, stack->frames[i]);
		const char *texts[] = {frame->function, frame->file, frame->module};
		for (size_t k = 0; k < G_N_ELEMENTS(texts); k++)
			g_checksum_update(digest, (const guchar *)texts[k],
					  (gssize)strlen(texts[k]) + 1);
		g_checksum_update(digest, (const guchar *)&frame->line, sizeof(frame->line));
	}
	return g_strdup(g_checksum_get_string(digest));
}

uint32_t sites_same_stack(struct sites *sites, uint32_t stack)
{
	if (stack >= sites->same->len)
		g_array_set_size(sites->same, stack + 1);
	uint32_t *same = &g_array_index(sites->same, uint32_t, stack);
	if (*same)
		return *same;

	const struct stack *frames = definitions_stack(sites->definitions, stack);
	if (frames->depth == 0)
		return 0;
	char *digest = digest_of(sites->definitions, frames);
	uint32_t first = GPOINTER_TO_UINT(g_hash_table_lookup(sites->by_text, digest));
	*same = first ? first : stack;
	g_hash_table_insert(sites->by_text, digest, GUINT_TO_POINTER(*same));
	return *same;
}

void **sites_slot(struct sites *sites, const void *owner, uint32_t stack, uint32_t variant)
{
	struct slot key = {owner, stack, variant, NULL};
	struct slot *slot = g_hash_table_lookup(sites->slots, &key);

	if (!slot) {
		slot = g_new(struct slot, 1);
		*slot = key;
		g_hash_table_add(sites->slots, slot);
	}
	return &slot->row;
}

struct site_row *sites_row(struct sites *sites, GPtrArray **rows, uint32_t stack, uint32_t variant)
{
	if (!*rows)
		*rows = g_ptr_array_new_with_free_func(g_free);
	stack = sites_same_stack(sites, stack);
	void **slot = sites_slot(sites, *rows, stack, variant);
	if (!*slot) {
		struct site_row *site = g_new0(struct site_row, 1);
		site->stack = stack;
		g_ptr_array_add(*rows, site);
		*slot = site;
	}
	return *slot;
}

void site_merge(struct site_row *site, const struct site_row *other)
{
	if (site->count == 0)
		site->thread_index = other->thread_index;
	site->many_threads |= other->many_threads || site->thread_index != other->thread_index;
	site->count += other->count;
	site->ns += other->ns;
	site->max_ns = MAX(site->max_ns, other->max_ns);
	site->preempted_ns += other->preempted_ns;
	site->asleep_ns += other->asleep_ns;
	site->io_ns += other->io_ns;
}

void site_add(struct site_row *site, uint32_t thread_index, uint64_t ns)
{
	site_merge(site, &(struct site_row){
				 .thread_index = thread_index, .count = 1, .ns = ns, .max_ns = ns});
}

static bool is_partial(const struct sites *sites, const struct site_row *row)
{
	return definitions_stack(sites->definitions, row->stack)->extent == STACK_SITE_ONLY;
}

static char *place_of(const struct sites *sites, const struct site_row *row)
{
	const struct frame *site = definitions_site(sites->definitions, row->stack);

	return g_strdup_printf("%u %s %s", site->line, site->function, site->file);
}

void sites_join_partial(const struct sites *sites, GPtrArray *rows)
{
	if (!rows || rows->len < 2)
		return;
	/* To NULL where there are several. */
	g_autoptr(GHashTable) whole_at =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < rows->len; i++) {
		if (is_partial(sites, rows->pdata[i]))
			continue;
		char *place = place_of(sites, rows->pdata[i]);
		g_hash_table_insert(whole_at, place,
				    g_hash_table_contains(whole_at, place) ? NULL : rows->pdata[i]);
	}
	for (guint i = rows->len; i-- > 0;) {
		const struct site_row *row = rows->pdata[i];
		/* A wrapper's site says nothing about who called it. */
		if (!is_partial(sites, row) ||
		    frame_is_wrapper(definitions_site(sites->definitions, row->stack)))
			continue;
		g_autofree char *place = place_of(sites, row);
		struct site_row *whole = g_hash_table_lookup(whole_at, place);
		if (whole) {
			site_merge(whole, row);
			g_ptr_array_remove_index(rows, i);
		}
	}
}

int site_compare(const struct site_row *a, const struct site_row *b)
{
	return DESCENDING(a->ns, b->ns) ?: DESCENDING(a->count, b->count);
}

static int compare_rows(const void *a, const void *b)
{
	return site_compare(SORTED_ROW(a), SORTED_ROW(b));
}

void sites_sort(GPtrArray *rows)
{
	if (rows)
		g_ptr_array_sort(rows, compare_rows);
}

void rows_free(GPtrArray *rows)
{
	if (rows)
		g_ptr_array_unref(rows);
}
