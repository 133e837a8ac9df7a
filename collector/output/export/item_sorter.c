#include "output/export/item_sorter.h"

#include "base/numbers.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

struct item_sorter {
	size_t capacity;
	GArray *pending;
	FILE *spill;      /* runs of `capacity` items each; the last may be shorter */
	uint64_t spilled; /* items */
	int failure;      /* an errno */
};

/* The part of one run that has not been visited. */
struct run_reader {
	uint64_t next, end; /* positions in the file, in items */
	size_t at, filled, size;
	struct item window[];
};

static gint compare_items(gconstpointer left, gconstpointer right)
{
	const struct item *a = left, *b = right;
	if (a->begin != b->begin)
		return compare_numbers(a->begin, b->begin);
	if (a->kind != b->kind)
		return a->kind - b->kind;
	if (a->end != b->end)
		return compare_numbers(b->end, a->end);
	/* Regions arrive when they end, so the inner of two alike comes first. */
	return a->kind == ITEM_REGION ? compare_numbers((uint64_t)a->value, (uint64_t)b->value) : 0;
}

struct item_sorter *item_sorter_new(size_t capacity)
{
	struct item_sorter *sorter = g_new0(struct item_sorter, 1);
	sorter->capacity = capacity;
	sorter->pending = g_array_new(FALSE, FALSE, sizeof(struct item));
	return sorter;
}

void item_sorter_free(struct item_sorter *sorter)
{
	if (sorter->spill)
		fclose(sorter->spill);
	g_array_unref(sorter->pending);
	g_free(sorter);
}

/* Unlike tmpfile(), this honours TMPDIR. */
static FILE *open_spill(void)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "weft-XXXXXX", NULL);
	int fd = g_mkstemp(path);
	if (fd < 0)
		return NULL;
	unlink(path);
	return fdopen(fd, "w+");
}

static void spill(struct item_sorter *sorter)
{
	GArray *pending = sorter->pending;
	if (!sorter->failure && pending->len > 0) {
		g_array_sort(pending, compare_items);
		if (!sorter->spill)
			sorter->spill = open_spill();
		if (!sorter->spill ||
		    fwrite(pending->data, sizeof(struct item), pending->len, sorter->spill) !=
			    pending->len ||
		    fflush(sorter->spill) != 0)
			sorter->failure = errno;
		sorter->spilled += pending->len;
	}
	g_array_set_size(pending, 0);
}

void item_sorter_add(struct item_sorter *sorter, const struct item *item)
{
	if (sorter->pending->len == sorter->capacity)
		spill(sorter);
	g_array_append_vals(sorter->pending, item, 1);
}

/* Whether the reader has an item at `at`. */
static bool refill(struct item_sorter *sorter, struct run_reader *reader)
{
	if (reader->at < reader->filled)
		return true;
	reader->at = 0;
	reader->filled = MIN(reader->size, reader->end - reader->next);
	size_t bytes = reader->filled * sizeof(struct item);
	ssize_t got = pread(fileno(sorter->spill), reader->window, bytes,
			    (off_t)(reader->next * sizeof(struct item)));
	if (got != (ssize_t)bytes) {
		sorter->failure = got < 0 ? errno : EIO;
		return false;
	}
	reader->next += reader->filled;
	return reader->filled > 0;
}

static gint compare_readers(gconstpointer left, gconstpointer right, gpointer unused)
{
	(void)unused;
	const struct run_reader *a = left, *b = right;
	gint order = compare_items(&a->window[a->at], &b->window[b->at]);
	return order ? order : compare_numbers(a->end, b->end);
}

static void merge(struct item_sorter *sorter, void (*visit)(void *, const struct item *),
		  void *context)
{
	uint64_t run_count = (sorter->spilled + sorter->capacity - 1) / sorter->capacity;
	size_t window = MAX(sorter->capacity / run_count, 16);
	g_autoptr(GSequence) readers = g_sequence_new(g_free);
	for (uint64_t start = 0; start < sorter->spilled; start += sorter->capacity) {
		struct run_reader *reader =
			g_malloc0(sizeof(*reader) + window * sizeof(struct item));
		reader->next = start;
		reader->end = MIN(start + sorter->capacity, sorter->spilled);
		reader->size = window;
		if (refill(sorter, reader))
			g_sequence_insert_sorted(readers, reader, compare_readers, NULL);
		else
			g_free(reader);
	}
	while (!sorter->failure && !g_sequence_is_empty(readers)) {
		GSequenceIter *first = g_sequence_get_begin_iter(readers);
		struct run_reader *reader = g_sequence_get(first);
		visit(context, &reader->window[reader->at++]);
		if (refill(sorter, reader))
			g_sequence_sort_changed(first, compare_readers, NULL);
		else
			g_sequence_remove(first);
	}
}

bool item_sorter_drain(struct item_sorter *sorter,
		       void (*visit)(void *context, const struct item *item), void *context,
		       GError **error)
{
	if (sorter->spilled == 0) {
		g_array_sort(sorter->pending, compare_items);
		for (guint i = 0; i < sorter->pending->len; i++)
			visit(context, &g_array_index(sorter->pending, struct item, i));
		return true;
	}
	spill(sorter);
	if (!sorter->failure)
		merge(sorter, visit, context);
	if (sorter->failure)
		return fail(error,
			    "cannot sort the timeline in %s: %s; set TMPDIR to a folder with room",
			    g_get_tmp_dir(), g_strerror(sorter->failure));
	return true;
}
