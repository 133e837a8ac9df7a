#include "output/html/requests.h"

#include "base/numbers.h"
#include "output/findings/sentences.h"
#include "output/html/digest.h"

enum {
	BINS = 200,
	SOURCES = REQUEST_TASK + 1,
	MOST_KINDS = 20,
	MOST_PARTS = 8,
	TEXT_CHARACTERS = 1000,
};

struct request_bin {
	uint64_t count;
	struct single_request slowest;
};

/* Which source is the server's is known only at the end. */
struct request_bins {
	uint64_t from, bin_ns;
	struct request_bin by_source[SOURCES][BINS];
};

struct request_bins *request_bins_new(struct trace *trace, const struct timeline_filter *filter)
{
	struct request_bins *bins = g_new0(struct request_bins, 1);
	uint64_t to;

	timeline_window(trace, filter, &bins->from, &to);
	bins->bin_ns = excess(to, bins->from) / BINS + 1;
	return bins;
}

static void on_request(void *context, const struct request *request)
{
	struct request_bins *bins = context;
	size_t at = MIN(excess(request->begin, bins->from) / bins->bin_ns, BINS - 1);
	struct request_bin *bin = &bins->by_source[request->source][at];
	GArray *parts = bin->slowest.parts;

	if (bin->count++ && request->end - request->begin <= bin->slowest.end - bin->slowest.begin)
		return;
	parts = parts ? g_array_set_size(parts, 0)
		      : g_array_new(false, false, sizeof(struct request_part));
	g_array_append_vals(parts, request->parts, (guint)request->part_count);
	bin->slowest = (struct single_request){request->begin, request->end, request->thread->index,
					       parts};
}

struct timeline_observer request_bins_observer(struct request_bins *bins)
{
	return (struct timeline_observer){.context = bins, .request = on_request};
}

static void set_number(json_t *json, const char *key, uint64_t value)
{
	json_object_set_new(json, key, json_integer((json_int_t)value));
}

static json_t *part_json(const struct analysis *analysis, const struct request_part *part,
			 uint64_t total_ns, struct catalog *catalog)
{
	bool waits = part->activity == REQUEST_WAITING;
	json_t *json =
		json_pack("{ss sf sI}", "kind", request_part_kind(part), "share",
			  (double)part->ns / (double)MAX(total_ns, 1), "cause",
			  (json_int_t)data_thread(waits ? part->cause.thread_index : NO_THREAD));

	set_number(json, "call", waits ? part->call : CALL_none);
	set_number(json, "object",
		   part->class == WAIT_LOCK ? catalog_object(catalog, part->object) : 0);
	g_autofree char *place = part->stack ? request_place(analysis, part->stack) : NULL;
	set_number(json, "place", catalog_text(catalog, place ?: ""));
	return json;
}

static json_t *parts_json(const struct analysis *analysis, const GArray *parts,
			  struct catalog *catalog)
{
	const struct request_part *all = (const void *)parts->data;
	json_t *json = json_array();
	struct request_part running = {REQUEST_RUNNING};
	uint64_t total_ns = 0;

	for (guint i = 0; i < parts->len; i++) {
		total_ns += all[i].ns;
		running.ns += all[i].activity == REQUEST_RUNNING ? all[i].ns : 0;
	}
	/* All running is one item, as in the text. */
	for (guint i = 0; i < parts->len && json_array_size(json) < MOST_PARTS; i++) {
		if (running.ns >= all[i].ns && running.ns) {
			json_array_append_new(json,
					      part_json(analysis, &running, total_ns, catalog));
			running.ns = 0;
		}
		if (all[i].activity != REQUEST_RUNNING)
			json_array_append_new(json,
					      part_json(analysis, &all[i], total_ns, catalog));
	}
	return json;
}

static json_t *kind_json(const struct analysis *analysis, const struct request_row *row,
			 struct catalog *catalog)
{
	json_t *json = json_pack("{so sf so so so}", "name",
				 catalog_inline_text(row->name, TEXT_CHARACTERS), "rate",
				 request_rate(row), "lengths", digest_histogram(&row->lengths),
				 "parts", parts_json(analysis, row->parts, catalog), "tailParts",
				 parts_json(analysis, row->tail_parts, catalog));

	set_number(json, "count", row->lengths.count);
	return json;
}

static json_t *single_json(const struct analysis *analysis, const struct single_request *single,
			   uint64_t peers, struct catalog *catalog)
{
	g_autofree char *chain = request_chain(analysis, single);
	json_t *json = json_pack("{so so}", "chain", catalog_inline_text(chain, TEXT_CHARACTERS),
				 "parts", parts_json(analysis, single->parts, catalog));

	set_number(json, "begin", single->begin);
	set_number(json, "end", single->end);
	set_number(json, "thread", single->thread_index);
	set_number(json, "peers", peers);
	return json;
}

void request_bins_finish(struct request_bins *bins, const struct analysis *analysis,
			 struct catalog *catalog, json_t *data)
{
	const GPtrArray *rows = analysis->summary->requests;
	const struct request_row *served = summary_served(analysis->summary);
	json_t *kinds = json_array(), *singles = json_array();

	for (guint i = 0; served && i < MIN(rows->len, MOST_KINDS); i++)
		json_array_append_new(kinds, kind_json(analysis, rows->pdata[i], catalog));
	for (guint i = 0; served && i < served->slowest->len; i++)
		json_array_append_new(singles, single_json(analysis,
							   &g_array_index(served->slowest,
									  struct single_request, i),
							   0, catalog));
	for (enum request_source source = 0; source <= REQUEST_TASK; source++) {
		for (struct request_bin *bin = bins->by_source[source];
		     bin < bins->by_source[source] + BINS; bin++) {
			if (served && served->source == source && bin->count)
				json_array_append_new(singles, single_json(analysis, &bin->slowest,
									   bin->count, catalog));
			g_clear_pointer(&bin->slowest.parts, g_array_unref);
		}
	}
	json_object_set_new(data, "requestKinds", kinds);
	json_object_set_new(data, "requests", singles);
	set_number(data, "requestBinNs", bins->bin_ns);
	g_free(bins);
}
