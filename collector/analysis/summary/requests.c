/*
 * Requests by name. Which are the slowest 1% is known only at the end, so parts are summed for
 * each band of lengths, four to a power of two.
 */
#include "analysis/summary/table.h"
#include "timeline/gaps.h"

#include <math.h>

enum {
	BANDS = 256,
	/* Fewer regions or tasks than this are phases rather than requests. */
	LEAST_NAMED = 100,
	/* A batch job may answer a few on a control socket, in a small part of its time. */
	LEAST_SERVED = 20,
	LEAST_SERVED_PART = 4,
};

struct band {
	uint64_t count;
	GHashTable *parts; /* struct summed_part */
};

struct summed_part {
	uint64_t key;
	uint64_t largest_ns; /* whose cause it keeps */
	struct request_part part;
};

struct open_row {
	struct request_row row; /* first, so that it is freed as one */
	struct band *bands;
};

struct requests {
	struct summary *summary;
	GHashTable *by_name[REQUEST_TASK + 1];
};

#define SINGLE(row, i) (&g_array_index((row)->slowest, struct single_request, i))

const char *request_part_kind(const struct request_part *part)
{
	static const char *const names[] = {"running", "queued", "preempted"};
	return part->activity == REQUEST_WAITING ? wait_class_name(part->class)
						 : names[part->activity];
}

static void single_clear(void *pointer)
{
	g_array_unref(((struct single_request *)pointer)->parts);
}

static void row_free(void *pointer)
{
	struct request_row *row = pointer;

	histogram_clear(&row->lengths);
	g_array_unref(row->parts);
	g_array_unref(row->tail_parts);
	g_array_unref(row->slowest);
	g_hash_table_unref(row->threads);
	g_free(row);
}

static struct open_row *row_of(struct requests *requests, const struct request *request)
{
	const struct definitions *definitions = trace_definitions(requests->summary->trace);
	const char *name = request->source == REQUEST_INFERRED
				   ? definitions_object(definitions, request->name)->name
				   : definitions_string(definitions, request->name);
	struct open_row *open = g_hash_table_lookup(requests->by_name[request->source], name);

	if (open)
		return open;
	open = g_new(struct open_row, 1);
	*open = (struct open_row){
		{name + (request->source == REQUEST_INFERRED && g_str_has_prefix(name, "to ") ? 3
											      : 0),
		 request->source, .first_begin = UINT64_MAX,
		 .slowest = g_array_new(false, false, sizeof(struct single_request)),
		 .threads = g_hash_table_new(NULL, NULL)},
		g_new0(struct band, BANDS)};
	g_array_set_clear_func(open->row.slowest, single_clear);
	g_hash_table_insert(requests->by_name[request->source], (void *)name, open);
	g_ptr_array_add(requests->summary->requests, open);
	return open;
}

static void add_part(GHashTable *parts, const struct request_part *part, uint64_t largest_ns,
		     double weight)
{
	struct summed_part *sum = pair_table_entry(
		parts,
		pair_key(part->stack,
			 (uint32_t)part->activity << 16 | (uint32_t)part->class << 8 | part->call),
		sizeof *sum);
	uint64_t ns = sum->part.ns + (uint64_t)((double)part->ns * weight);
	uint32_t samples = sum->part.samples + part->samples;

	if (largest_ns >= sum->largest_ns)
		*sum = (struct summed_part){sum->key, largest_ns, *part};
	sum->part.ns = ns;
	sum->part.samples = samples;
}

static void keep_if_slow(struct request_row *row, const struct request *request)
{
	guint place = row->slowest->len;

	while (place && SINGLE(row, place - 1)->end - SINGLE(row, place - 1)->begin <
				request->end - request->begin)
		place--;
	if (place == SLOWEST_REQUESTS_KEPT)
		return;
	struct single_request single = {request->begin, request->end, request->thread->index,
					g_array_new(false, false, sizeof *request->parts)};
	g_array_append_vals(single.parts, request->parts, (guint)request->part_count);
	g_array_insert_val(row->slowest, place, single);
	g_array_set_size(row->slowest, MIN(row->slowest->len, SLOWEST_REQUESTS_KEPT));
}

static void on_request(void *context, const struct request *request)
{
	struct requests *requests = context;
	struct open_row *open = row_of(requests, request);
	uint64_t begin = MAX(request->begin, requests->summary->totals.from);
	uint64_t ns = request->end - request->begin;
	struct band *band = &open->bands[MIN((int)(4 * log2((double)ns)), BANDS - 1)];

	histogram_add(&open->row.lengths, ns);
	open->row.total_ns += ns;
	open->row.first_begin = MIN(open->row.first_begin, begin);
	open->row.last_end = MAX(open->row.last_end, request->end);
	g_hash_table_add(open->row.threads, GUINT_TO_POINTER(request->thread->index));
	keep_if_slow(&open->row, request);
	band->count++;
	band->parts = band->parts ?: pair_table_new(g_free);
	for (size_t i = 0; i < request->part_count; i++) {
		struct request_part part = request->parts[i];
		part.stack = sites_same_stack(requests->summary->tables->sites, part.stack);
		add_part(band->parts, &part, part.ns, 1);
	}
}

static int largest_first(const void *left, const void *right)
{
	const struct request_part *a = left, *b = right;
	return DESCENDING(a->ns, b->ns) ?: compare_numbers(a->stack, b->stack);
}

/* Most requests are too short to be sampled, so all running time is split as the samples are. */
static GArray *merge_running(const struct summary *summary, GHashTable *sums)
{
	g_autoptr(GList) all = g_list_sort(g_hash_table_get_keys(sums), compare_keys);
	g_autoptr(GHashTable) by_function = g_hash_table_new(g_str_hash, g_str_equal);
	GArray *parts = g_array_new(false, false, sizeof(struct request_part));
	uint64_t running = 0, samples = 0;

	for (GList *link = all; link; link = link->next) {
		const struct request_part *part = &((struct summed_part *)link->data)->part;
		running += part->activity == REQUEST_RUNNING ? part->ns : 0;
		samples += part->samples;
	}
	for (GList *link = all; link; link = link->next) {
		struct request_part part = ((struct summed_part *)link->data)->part;
		const char *function =
			part.samples ? summary_site(summary, part.stack)->function : NULL;
		guint place =
			function ? GPOINTER_TO_UINT(g_hash_table_lookup(by_function, function)) : 0;
		if (part.activity == REQUEST_RUNNING && samples)
			part.ns = part_of(running, part.samples, samples);
		if (place)
			g_array_index(parts, struct request_part, place - 1).ns += part.ns;
		else if (part.ns)
			g_array_append_val(parts, part);
		if (function && !place && part.ns)
			g_hash_table_insert(by_function, (void *)function,
					    GUINT_TO_POINTER(parts->len));
	}
	g_array_sort(parts, largest_first);
	return parts;
}

static GArray *parts_of_slowest(const struct summary *summary, const struct band *bands,
				uint64_t count)
{
	g_autoptr(GHashTable) sums = pair_table_new(g_free);

	for (const struct band *band = bands + BANDS; count && band-- > bands;) {
		g_autoptr(GList) all = band->count ? g_hash_table_get_keys(band->parts) : NULL;
		uint64_t taken = MIN(count, band->count);
		for (GList *link = all; link; link = link->next) {
			const struct summed_part *sum = link->data;
			add_part(sums, &sum->part, sum->largest_ns,
				 (double)taken / (double)band->count);
		}
		count -= taken;
	}
	return merge_running(summary, sums);
}

static int by_count(const void *left, const void *right)
{
	const struct request_row *a = SORTED_ROW(left), *b = SORTED_ROW(right);
	return DESCENDING(a->lengths.count, b->lengths.count);
}

static struct timeline_observer start(struct summary *summary)
{
	struct requests *requests = g_new(struct requests, 1);

	requests->summary = summary;
	for (size_t i = 0; i < G_N_ELEMENTS(requests->by_name); i++)
		requests->by_name[i] = g_hash_table_new(g_str_hash, g_str_equal);
	summary->requests = g_ptr_array_new_with_free_func(row_free);
	return (struct timeline_observer){.context = requests, .request = on_request};
}

static void finish(void *context)
{
	struct requests *requests = context;
	struct summary *summary = requests->summary;

	for (guint i = summary->requests->len; i-- > 0;) {
		struct open_row *open = summary->requests->pdata[i];
		uint64_t count = open->row.lengths.count;
		uint64_t period_ns = gaps_recorded_between(summary->gaps, open->row.first_begin,
							   open->row.last_end);
		open->row.period_ns = (double)MAX(period_ns, 1);
		open->row.parts = parts_of_slowest(summary, open->bands, count);
		open->row.tail_parts = parts_of_slowest(summary, open->bands, (count + 99) / 100);
		for (int band = 0; band < BANDS; band++)
			g_clear_pointer(&open->bands[band].parts, g_hash_table_unref);
		g_free(open->bands);
		if (open->row.source != REQUEST_INFERRED && count < LEAST_NAMED)
			g_ptr_array_remove_index(summary->requests, i);
	}
	g_ptr_array_sort(summary->requests, by_count);
	if (!summary->requests->len && !summary_saw(summary, GROUP_IO))
		g_clear_pointer(&summary->requests, rows_free);
	for (size_t i = 0; i < G_N_ELEMENTS(requests->by_name); i++)
		g_hash_table_unref(requests->by_name[i]);
	g_free(requests);
}

double summary_busy_share(const struct request_row *row, const struct thread_row *thread)
{
	return (double)(thread->activity.lifetime_ns - thread->activity.idle_ns) / row->period_ns;
}

const struct request_row *summary_served(const struct summary *summary)
{
	for (guint i = 0; summary->requests && i < summary->requests->len; i++) {
		const struct request_row *row = summary->requests->pdata[i];
		if (row->source == REQUEST_INFERRED &&
		    (row->lengths.count >= LEAST_SERVED ||
		     row->total_ns > summary->totals.recorded_ns / LEAST_SERVED_PART))
			return row;
	}
	return NULL;
}

const struct table requests_table = {start, finish};
