#include "output/html/digest.h"

#include "base/text.h"
#include "output/findings/sentences.h"
#include "output/html/category.h"
#include "symbols/frames.h"

#include <math.h>

enum {
	MOST_ROWS = 500,
	MOST_SITES = 3,
	MOST_SENTENCES = 100,
	MOST_CURVES = 5,
	CURVE_STEPS = 4,
	NAME_CHARACTERS = 200,
	SENTENCE_CHARACTERS = 2000,
};

static json_t *measured(uint64_t value)
{
	return value == UNMEASURED ? json_null() : json_integer((json_int_t)value);
}

static json_t *name_json(const char *name)
{
	return catalog_inline_text(name, NAME_CHARACTERS);
}

static json_t *sentence_json(const char *text)
{
	return catalog_inline_text(text, SENTENCE_CHARACTERS);
}

static json_t *sentences_json(const GPtrArray *sentences)
{
	json_t *json = json_array();
	for (guint i = 0; i < MIN(sentences->len, MOST_SENTENCES); i++)
		json_array_append_new(json, sentence_json(sentences->pdata[i]));
	if (sentences->len > MOST_SENTENCES)
		json_array_append_new(json, json_sprintf("weft report --json has %u more.",
							 sentences->len - MOST_SENTENCES));
	return json;
}

static unsigned power_of_bucket(const struct histogram_bucket *bucket)
{
	return g_bit_storage(histogram_bucket_start(bucket->index)) - 1;
}

json_t *digest_histogram(const struct histogram *histogram)
{
	if (!histogram->length)
		return json_null();
	uint64_t by_power[64] = {0};
	for (uint32_t i = 0; i < histogram->length; i++)
		by_power[power_of_bucket(&histogram->buckets[i])] += histogram->buckets[i].count;
	unsigned first = power_of_bucket(&histogram->buckets[0]);
	unsigned last = power_of_bucket(&histogram->buckets[histogram->length - 1]);
	json_t *counts = json_array();
	for (unsigned power = first; power <= last; power++)
		json_array_append_new(counts, measured(by_power[power]));
	return json_pack("{so so so so so}", "first", measured(first), "counts", counts, "median",
			 measured(histogram_percentile(histogram, 0.5)), "p99",
			 measured(histogram_percentile(histogram, 0.99)), "max",
			 measured(histogram->max));
}

static json_t *sites_json(const GPtrArray *sites, struct catalog *catalog)
{
	json_t *json = json_array();
	for (guint i = 0; sites && i < MIN(sites->len, MOST_SITES); i++) {
		const struct site_row *site = sites->pdata[i];
		json_array_append_new(json, json_pack("{so so so so so}", "stack",
						      measured(catalog_stack(catalog, site->stack)),
						      "ns", measured(site->ns), "preempted",
						      measured(site->preempted_ns), "asleep",
						      measured(site->asleep_ns), "io",
						      measured(site->io_ns)));
	}
	return json;
}

#define SET(json, key, value) json_object_set_new(json, key, value)

static json_t *lock_json(const struct summary *summary, const void *row, struct catalog *catalog)
{
	const struct lock_row *lock = row;
	const struct definitions *definitions = trace_definitions(summary->trace);
	json_t *json = json_object();
	g_autofree char *name =
		object_name_briefly(definitions_object(definitions, lock->object), lock->name);
	SET(json, "name", name_json(name));
	SET(json, "kind",
	    json_string(object_kind_name(definitions_object(definitions, lock->object)->kind)));
	SET(json, "object", measured(catalog_object(catalog, lock->object)));
	SET(json, "locks", measured(lock->lock_count));
	SET(json, "acquisitions", measured(lock->is_sampled ? UNMEASURED : lock->acquisitions));
	SET(json, "sampled", json_boolean(lock->is_sampled));
	SET(json, "handOver", measured(lock->handoff_ns));
	SET(json, "unknown", measured(lock->unknown_ns));
	SET(json, "acquisitionsEstimated", json_boolean(lock->acquisitions_estimated));
	SET(json, "contentions", measured(lock->contentions));
	SET(json, "wait", measured(lock->wait_ns));
	SET(json, "hold", measured(lock->hold_ns));
	SET(json, "holdEstimated", json_boolean(lock->holds_estimated));
	SET(json, "waits", digest_histogram(&lock->waits));
	SET(json, "holds", digest_histogram(&lock->holds));
	SET(json, "waiters", sites_json(lock->waiters, catalog));
	SET(json, "holders", sites_json(lock->holders, catalog));
	return json;
}

static json_t *wait_json(G_GNUC_UNUSED const struct summary *summary, const void *row,
			 struct catalog *catalog)
{
	const struct wait_row *wait = row;
	json_t *json = json_object();
	SET(json, "call", measured(wait->call));
	SET(json, "category", measured(category_of_episode(wait->class, wait_row_is_idle(wait))));
	SET(json, "estimated", json_boolean(wait->ns_estimated));
	SET(json, "stack", measured(catalog_stack(catalog, wait->site.stack)));
	SET(json, "count", measured(wait->site.count));
	SET(json, "wait", measured(wait->site.ns));
	SET(json, "waits", digest_histogram(&wait->waits));
	SET(json, "wakers", sites_json(wait->wakers, catalog));
	return json;
}

static json_t *categories_json(const struct activity *activity)
{
	uint64_t ns[CATEGORY_COUNT] = {
		[CATEGORY_RUNNING] = activity->state_ns[STATE_RUNNING] - activity->spinning_ns,
		[CATEGORY_SPINNING] = activity->spinning_ns,
		[CATEGORY_PREEMPTED] = activity->state_ns[STATE_PREEMPTED],
	};
	for (enum wait_class class = WAIT_NONE; class < WAIT_CLASS_COUNT; class ++) {
		ns[category_of_wait(class)] +=
			activity->blocked_ns[class] - activity->idle_by_class[class];
		ns[CATEGORY_IDLE] += activity->idle_by_class[class];
	}
	json_t *json = json_array();
	for (int category = 0; category < CATEGORY_COUNT; category++)
		json_array_append_new(json, measured(ns[category]));
	return json;
}

static json_t *pool_json(G_GNUC_UNUSED const struct summary *summary, const void *row,
			 G_GNUC_UNUSED struct catalog *catalog)
{
	const struct pool_row *pool = row;
	json_t *json = json_object();
	SET(json, "name", name_json(pool->label));
	SET(json, "threads", measured(pool->thread_count));
	SET(json, "lifetime", measured(pool->activity.lifetime_ns));
	SET(json, "ns", categories_json(&pool->activity));
	SET(json, "estimated", json_boolean(pool->activity.states_estimated));
	return json;
}

static json_t *openmp_json(G_GNUC_UNUSED const struct summary *summary, const void *row,
			   struct catalog *catalog)
{
	const struct openmp_row *region = row;
	json_t *json = json_object();
	SET(json, "name", name_json(region->name));
	SET(json, "object", measured(catalog_object(catalog, region->barrier)));
	SET(json, "count", measured(region->count));
	SET(json, "total", measured(region->total_ns));
	SET(json, "threads", measured(region->threads));
	SET(json, "team", measured(region->team_ns));
	SET(json, "barriers", measured(region->barrier_ns));
	return json;
}

typedef json_t *row_writer(const struct summary *summary, const void *row, struct catalog *catalog);

static json_t *excerpt_json(const struct summary *summary, const GPtrArray *table,
			    row_writer *write_row, struct catalog *catalog)
{
	guint total = table ? table->len : 0;
	json_t *rows = json_array();
	for (guint i = 0; i < MIN(total, MOST_ROWS); i++)
		json_array_append_new(rows, write_row(summary, table->pdata[i], catalog));
	const char *unavailable = table ? NULL
					: "Not recorded: the event group was off, or libweft.so "
					  "was not in the program.";
	return json_pack("{so so ss?}", "rows", rows, "total", measured(total), "unavailable",
			 unavailable);
}

/* The speed-ups from saving a quarter, a half, three quarters and all. */
static json_t *curve_json(const struct analysis *analysis, const struct fix *fix)
{
	json_t *curve = json_array();
	for (int step = 1; fix && step <= CURVE_STEPS; step++) {
		double speedup = findings_gain_at(analysis, fix, (double)step / CURVE_STEPS);
		if (!isfinite(speedup))
			break;
		json_array_append_new(curve, json_real(speedup));
	}
	return curve;
}

static json_t *cycle_json(const struct finding *finding, struct catalog *catalog)
{
	json_t *cycle = json_array();
	const GArray *members =
		finding->kind == FINDING_DEADLOCK ? finding->deadlock->members : NULL;

	for (guint i = 0; members && i < MIN(members->len, MOST_ROWS); i++) {
		const struct deadlock_member *member =
			&g_array_index(members, struct deadlock_member, i);
		json_t *json = json_object();
		SET(json, "thread", json_integer(data_thread(member->thread_index)));
		SET(json, "since", measured(member->since));
		SET(json, "wanted", measured(catalog_object(catalog, member->wanted)));
		SET(json, "stack", measured(catalog_stack(catalog, member->stack)));
		SET(json, "held", measured(catalog_object(catalog, member->held)));
		SET(json, "heldStack", measured(catalog_stack(catalog, member->held_stack)));
		json_array_append_new(cycle, json);
	}
	return cycle;
}

static json_t *finding_json(const struct analysis *analysis, const struct finding *finding,
			    struct catalog *catalog)
{
	const struct fix *fix = finding_fix(finding);
	g_autofree char *text = finding_text(analysis, finding);
	g_autofree char *flags = finding_flags(analysis, finding);
	g_autofree char *place = finding->site->line ? g_strdup_printf("%s:%u", finding->site->file,
								       finding->site->line)
						     : g_strdup("");
	json_t *json = json_object();
	SET(json, "kind", json_string(finding_kind_name(finding->kind)));
	SET(json, "text", sentence_json(text));
	SET(json, "whatif", sentence_json(flags));
	SET(json, "place", name_json(place));
	SET(json, "speedup", fix ? json_real(fix->prediction.speedup) : json_null());
	SET(json, "delay", measured(finding->delay_ns));
	SET(json, "begin", measured(finding->worst.begin));
	SET(json, "end", measured(finding->worst.end));
	SET(json, "thread", json_integer(data_thread(finding->worst.thread_index)));
	SET(json, "object", measured(catalog_object(catalog, finding->object)));
	SET(json, "stack",
	    measured(catalog_stack(catalog,
				   finding->kind == FINDING_WAIT ? finding->queue.stack : 0)));
	SET(json, "cycle", cycle_json(finding, catalog));
	bool leads = finding - &g_array_index(analysis->findings->items, struct finding, 0) <
		     MOST_CURVES;
	SET(json, "curve", curve_json(analysis, leads ? fix : NULL));
	return json;
}

static void add_findings(const struct analysis *analysis, struct catalog *catalog, json_t *data)
{
	const struct findings *findings = analysis->findings;
	g_autofree char *verdict = findings_verdict(analysis);
	g_autoptr(GPtrArray) notes = findings_notes(analysis);
	json_t *items = json_array();
	for (guint i = 0; i < MIN(findings->items->len, MOST_SENTENCES); i++)
		json_array_append_new(
			items,
			finding_json(analysis, &g_array_index(findings->items, struct finding, i),
				     catalog));
	SET(data, "findings", items);
	SET(data, "verdict", sentence_json(verdict));
	SET(data, "notes", sentences_json(notes));
}

static json_t *start_json(const struct run *run)
{
	g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(run->start_unix_ns / 1000000000);
	g_autofree char *text =
		start && run->start_unix_ns ? g_date_time_format(start, "%F %T UTC") : NULL;
	return name_json(text);
}

static void add_facts(const struct analysis *analysis, json_t *data)
{
	const struct run *run = trace_run(analysis->trace);
	const struct timeline_totals *totals = &analysis->summary->totals;
	g_autofree char *command = g_strjoinv(" ", run->command);
	json_t *hosts = json_array(), *calls = json_array();
	for (guint i = 0; i < run->hosts->len; i++)
		json_array_append_new(
			hosts, name_json(g_array_index(run->hosts, struct run_host, i).name));
	for (unsigned call = 0; call < CALL_COUNT; call++)
		json_array_append_new(calls, json_string(call_info(call)->name));
	SET(data, "version", json_string(WEFT_VERSION));
	SET(data, "command", sentence_json(command));
	SET(data, "started", start_json(run));
	SET(data, "hosts", hosts);
	SET(data, "cores", json_real(summary_usable_cores(analysis->summary)));
	SET(data, "cpusPerHost", json_integer(TRACE_MAX_CPUS));
	SET(data, "calls", calls);
	SET(data, "from", measured(totals->from));
	SET(data, "to", measured(totals->to));
	SET(data, "events", measured(totals->events));
	SET(data, "threadCount", measured(summary_thread_count(analysis->summary)));
	SET(data, "paused", measured(totals->to - totals->from - totals->recorded_ns));
	g_autofree char *file = g_path_get_basename(trace_name(analysis->trace));
	g_autofree char *word = text_shell_word(file);
	SET(data, "trace", sentence_json(word));
	SET(data, "threadFilter", name_json(analysis->filter.thread));
	g_autofree char *failure = run_describe_failure(run);
	SET(data, "failure", name_json(failure));
	SET(data, "complete", json_boolean(trace_is_complete(analysis->trace)));
	SET(data, "warnings", sentences_json(analysis->warnings));
}

void digest_add(const struct analysis *analysis, struct catalog *catalog, json_t *data)
{
	const struct summary *summary = analysis->summary;
	add_facts(analysis, data);
	add_findings(analysis, catalog, data);
	SET(data, "locks", excerpt_json(summary, summary->lock_groups, lock_json, catalog));
	g_autoptr(GPtrArray) waits = summary->waits ? summary_waits_by_place(summary) : NULL;
	SET(data, "waitSites", excerpt_json(summary, waits, wait_json, catalog));
	SET(data, "openmp", excerpt_json(summary, summary->openmp, openmp_json, catalog));
	SET(data, "pools", excerpt_json(summary, summary->pools, pool_json, catalog));
}
