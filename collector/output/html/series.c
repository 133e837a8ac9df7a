#include "output/html/series.h"

#include "analysis/parallelism.h"
#include "base/numbers.h"
#include "output/html/packed.h"

#include <math.h>

enum {
	PARALLELISM_BINS = 65536,
	BINS = 4096,
	MOST_VALUES = 16,
	NAME_CHARACTERS = 100,
};

/* Counts are spread evenly between two readings, at the same cost however far apart those are. */
struct counter_series {
	double partial[BINS]; /* what falls in bins that a stretch covers in part */
	double steps[BINS];   /* the change, from the bin before, in what falls in whole bins */
	bool read, estimated;
};

struct value_bin {
	int64_t greatest, least, last;
	bool set;
};

struct value_series {
	uint32_t name;
	struct value_bin bins[BINS];
};

/* Counting from one base, not from each reading, lets multiplexed counters be scaled. */
struct thread_readings {
	GArray *base;
	uint64_t time;
	uint64_t counted[]; /* from the base until `time` */
};

struct series_set {
	struct trace *trace;
	const GArray *run_counters;
	uint64_t from, bin_ns;
	size_t bin_count;
	struct parallelism_meter *parallelism;
	struct counter_series *counters;
	GHashTable *readings; /* by thread index */
	GPtrArray *values;
	bool values_refused;
};

static void free_readings(void *readings)
{
	g_array_unref(((struct thread_readings *)readings)->base);
	g_free(readings);
}

struct series_set *series_set_new(struct trace *trace, const struct timeline_filter *filter)
{
	uint64_t from, to;
	timeline_window(trace, filter, &from, &to);
	uint64_t last_offset = excess(excess(to, from), 1), bin_ns = last_offset / BINS + 1;
	const GArray *run_counters = trace_run(trace)->counters;
	struct series_set *set = g_new(struct series_set, 1);
	*set = (struct series_set){
		.trace = trace,
		.run_counters = run_counters,
		.from = from,
		.bin_ns = bin_ns,
		.bin_count = last_offset / bin_ns + 1,
		.parallelism = parallelism_meter_new(trace, filter, PARALLELISM_BINS),
		.counters = g_new0(struct counter_series, run_counters->len),
		.readings = g_hash_table_new_full(NULL, NULL, NULL, free_readings),
		.values = g_ptr_array_new_with_free_func(g_free),
	};
	return set;
}

static size_t bin_at(const struct series_set *set, uint64_t time)
{
	return MIN(excess(time, set->from) / set->bin_ns, set->bin_count - 1);
}

static void spread(const struct series_set *set, struct counter_series *counter, uint64_t begin,
		   uint64_t end, double amount)
{
	size_t first = bin_at(set, begin), last = bin_at(set, end);
	if (first >= last) {
		counter->partial[last] += amount;
		return;
	}
	double rate = amount / (double)(end - begin);
	counter->partial[first] += rate * (double)(set->from + (first + 1) * set->bin_ns - begin);
	counter->partial[last] += rate * (double)(end - set->from - last * set->bin_ns);
	counter->steps[first + 1] += rate * (double)set->bin_ns;
	counter->steps[last] -= rate * (double)set->bin_ns;
}

static struct thread_readings *start_readings(struct series_set *set, uint32_t thread,
					      uint64_t time)
{
	struct thread_readings *readings =
		g_malloc0(sizeof *readings + set->run_counters->len * sizeof readings->counted[0]);
	readings->base = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	readings->time = time;
	g_hash_table_insert(set->readings, GUINT_TO_POINTER(thread), readings);
	return readings;
}

static void add_reading(struct series_set *set, const struct timeline_thread *thread,
			const struct event *event)
{
	if (event->flags & FLAG_CARRIED) {
		g_array_append_vals(start_readings(set, thread->index, event->time)->base,
				    event->values, event->value_count);
		return;
	}
	struct thread_readings *last =
		g_hash_table_lookup(set->readings, GUINT_TO_POINTER(thread->index));
	if (!last)
		last = start_readings(set, thread->index, thread->start);
	for (guint i = 0; i < set->run_counters->len; i++) {
		struct counter_series *counter = &set->counters[i];
		struct counter_delta so_far = counter_delta_between(
			&g_array_index(set->run_counters, struct run_counter, i),
			(const void *)last->base->data, last->base->len, event->values,
			event->value_count);
		if (so_far.value == UNMEASURED || so_far.value < last->counted[i])
			continue;
		spread(set, counter, last->time, event->time,
		       (double)(so_far.value - last->counted[i]));
		last->counted[i] = so_far.value;
		counter->read = true;
		counter->estimated |= so_far.estimated || last->base->len;
	}
	last->time = event->time;
}

static struct value_series *value_named(struct series_set *set, uint32_t name)
{
	for (guint i = 0; i < set->values->len; i++)
		if (((struct value_series *)set->values->pdata[i])->name == name)
			return set->values->pdata[i];
	if (set->values->len == MOST_VALUES) {
		set->values_refused = true;
		return NULL;
	}
	struct value_series *series = g_new0(struct value_series, 1);
	series->name = name;
	g_ptr_array_add(set->values, series);
	return series;
}

static void add_value(struct series_set *set, const struct event *event)
{
	struct value_series *series = value_named(set, event->object);
	if (!series)
		return;
	struct value_bin *bin = &series->bins[bin_at(set, event->time)];
	int64_t value = event->value;
	*bin = (struct value_bin){.greatest = bin->set ? MAX(bin->greatest, value) : value,
				  .least = bin->set ? MIN(bin->least, value) : value,
				  .last = value,
				  .set = true};
}

static void on_event(void *context, const struct timeline_thread *thread, G_GNUC_UNUSED int cpu,
		     const struct event *event)
{
	if (event->kind == EVENT_COUNTERS)
		add_reading(context, thread, event);
	else
		add_value(context, event);
}

static void on_thread_end(void *context, const struct timeline_thread *thread)
{
	struct series_set *set = context;
	g_hash_table_remove(set->readings, GUINT_TO_POINTER(thread->index));
}

struct timeline_observer series_set_observer(struct series_set *set)
{
	return (struct timeline_observer){.context = set,
					  .event_kinds = EVENT_BIT(EVENT_COUNTERS) |
							 EVENT_BIT(EVENT_VALUE),
					  .thread_end = on_thread_end,
					  .event = on_event};
}

struct timeline_observer series_set_parallelism_observer(struct series_set *set)
{
	return parallelism_meter_observer(set->parallelism);
}

static struct packed *new_bins(void)
{
	return packed_new("value extra known");
}

static json_t *series_json(const char *kind, const char *name, bool estimated, double bin_ns,
			   struct packed *bins)
{
	return json_pack("{ss so sb sf so}", "kind", kind, "name",
			 catalog_inline_text(name, NAME_CHARACTERS), "estimated", estimated,
			 "binNs", bin_ns, "bins", packed_finish(bins));
}

static json_t *parallelism_json(struct series_set *set, const struct summary *summary)
{
	struct parallelism *parallelism =
		parallelism_meter_finish(set->parallelism, &summary->totals);
	const GArray *slices = parallelism->slices;
	struct packed *bins = new_bins();
	for (guint i = 0; i < slices->len; i++) {
		const struct parallelism_slice *slice =
			&g_array_index(slices, struct parallelism_slice, i);
		uint64_t length = MAX(slice->recorded_ns, 1);
		const uint64_t *ns = slice->state_ns;
		packed_add(bins, llround(1000 * (double)ns[STATE_RUNNING] / (double)length),
			   llround(1000 * (double)ns[STATE_PREEMPTED] / (double)length),
			   ns[STATE_RUNNING] || ns[STATE_PREEMPTED] || ns[STATE_BLOCKED]);
	}
	double bin_ns =
		(double)MAX(summary->totals.to - summary->totals.from, 1) / MAX(slices->len, 1);
	parallelism_free(parallelism);
	return series_json("parallelism", "Parallelism", summary->activity.states_estimated, bin_ns,
			   bins);
}

static json_t *counter_json(const struct series_set *set, guint index, uint64_t to)
{
	const struct counter_series *counter = &set->counters[index];
	struct packed *bins = new_bins();
	double whole = 0;
	for (size_t bin = 0; bin < set->bin_count; bin++) {
		uint64_t length = CLAMP(excess(to, set->from + bin * set->bin_ns), 1, set->bin_ns);
		whole += counter->steps[bin];
		double each_second = (whole + counter->partial[bin]) * 1e9 / (double)length;
		packed_add(bins, llround(1000 * fmax(each_second, 0)), 0, true);
	}
	return series_json("counter",
			   g_array_index(set->run_counters, struct run_counter, index).name,
			   counter->estimated, (double)set->bin_ns, bins);
}

/* A value stays until the next. */
static json_t *value_json(const struct series_set *set, const struct value_series *series)
{
	struct packed *bins = new_bins();
	const struct value_bin *latest = &series->bins[0];
	for (size_t i = 0; i < set->bin_count; i++) {
		const struct value_bin *bin = &series->bins[i];
		if (bin->set)
			latest = bin;
		packed_add(bins, bin->set ? bin->greatest : latest->last,
			   bin->set ? bin->least : latest->last, latest->set);
	}
	return series_json("value", definitions_string(trace_definitions(set->trace), series->name),
			   false, (double)set->bin_ns, bins);
}

void series_set_finish(struct series_set *set, const struct summary *summary, json_t *data)
{
	json_t *all = json_pack("[o]", parallelism_json(set, summary));
	for (guint i = 0; i < set->run_counters->len; i++)
		if (set->counters[i].read)
			json_array_append_new(all, counter_json(set, i, summary->totals.to));
	for (guint i = 0; i < set->values->len; i++)
		json_array_append_new(all, value_json(set, set->values->pdata[i]));
	json_object_set_new(data, "series", all);
	if (set->values_refused)
		data_add_omission(data, "Only the first %d names given to weft_value() have a row.",
				  MOST_VALUES);
	g_hash_table_unref(set->readings);
	g_ptr_array_unref(set->values);
	g_free(set->counters);
	g_free(set);
}
