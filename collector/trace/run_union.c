#include "trace/run_union.h"

#include "trace/format.h"

/* In the union each counter is a group of its own, since inputs may group them differently. */
enum {
	TIME_ENABLED,
	TIME_RUNNING,
	VALUE,
	VALUES_PER_COUNTER
};

static uint32_t add_host(struct run *all, struct run_host host)
{
	for (guint i = 0; i < all->hosts->len; i++) {
		struct run_host *known = run_host(all, i);

		if (!g_str_equal(known->name, host.name))
			continue;
		known->cpu_count = MAX(known->cpu_count, host.cpu_count);
		/*
		 * Ranks that are bound to fewer cores than the host has are bound to different
		 * ones.
		 */
		known->usable_cpus = MIN(known->usable_cpus + host.usable_cpus, known->cpu_count);
		known->cpu_quota = MAX(known->cpu_quota, host.cpu_quota);
		known->throttled_ns = MAX(known->throttled_ns, host.throttled_ns);
		known->has_switches &= host.has_switches;
		known->has_samples &= host.has_samples;
		known->samples_system_time &= host.samples_system_time;
		return i;
	}
	host.name = g_strdup(host.name);
	g_array_append_val(all->hosts, host);
	return all->hosts->len - 1;
}

static uint32_t add_counter(struct run *all, const struct run_counter *counter)
{
	guint i = 0;

	while (i < all->counters->len && !g_str_equal(run_counter(all, i)->name, counter->name))
		i++;
	if (i == all->counters->len) {
		struct run_counter first = {
			.name = g_strdup(counter->name),
			.reason = g_strdup(counter->reason),
			.times_index = i * VALUES_PER_COUNTER + TIME_ENABLED,
			.value_index = i * VALUES_PER_COUNTER + VALUE,
		};
		g_array_append_val(all->counters, first);
	}

	struct run_counter *known = run_counter(all, i);
	/* One that is derived from switch records can be derived for every input. */
	known->source = MAX(known->source, counter->source);
	known->user_only |= counter->user_only;
	known->one_core_type |= counter->one_core_type;
	if (known->source != COUNTER_UNAVAILABLE)
		g_clear_pointer(&known->reason, g_free);
	return i;
}

/* The first failure stands for all, and a success needs all of them. */
static void add_ending(struct run *all, const struct run *run)
{
	g_autofree char *earlier = run_describe_failure(all), *failure = run_describe_failure(run);

	if (!all->command || (!earlier && (failure || run->ending == ENDING_UNKNOWN))) {
		all->ending = run->ending;
		all->ending_code = run->ending_code;
	}
	all->has_crashed_child |= run->has_crashed_child;
	all->is_cut_short |= run->is_cut_short;
}

static void add_settings(struct run *all, const struct run *run)
{
	if (!all->command) {
		all->command = g_strdupv(run->command);
		all->arguments = run->arguments;
		all->weft_version = g_strdup(run->weft_version);
		all->groups = run->groups;
		all->logs_everything = run->logs_everything;
	}
	if (all->groups != run->groups)
		run_warn(all,
			 "The merged traces were recorded with different event groups, so some "
			 "threads lack events that others have.");
	all->groups |= run->groups;
	all->logs_everything &= run->logs_everything;
	all->sample_hz = MAX(all->sample_hz, run->sample_hz);
	all->collector_cpu_ns += run->collector_cpu_ns;
	all->overhead_ns += run->overhead_ns;
	all->late_events += run->late_events;
}

bool run_union_add(struct run *all, const struct run *run, struct run_places *places,
		   GError **error)
{
	add_ending(all, run);
	add_settings(all, run);
	places->hosts = g_new(uint32_t, run->hosts->len);
	places->counters = g_new(uint32_t, run->counters->len);
	for (guint i = 0; i < run->hosts->len; i++)
		places->hosts[i] = add_host(all, *run_host(run, i));
	for (guint i = 0; i < run->counters->len; i++)
		places->counters[i] = add_counter(all, run_counter(run, i));

	if (all->hosts->len > TRACE_MAX_HOSTS || all->counters->len > TRACE_MAX_COUNTERS)
		return fail(error,
			    "a trace holds at most %d hosts and %d counters; merge fewer inputs",
			    TRACE_MAX_HOSTS, TRACE_MAX_COUNTERS);
	return true;
}

void run_places_clear(struct run_places *places)
{
	g_clear_pointer(&places->hosts, g_free);
	g_clear_pointer(&places->counters, g_free);
}

void run_union_convert_reading(const struct run *all, const struct run *run,
			       const struct run_places *places, struct event *event,
			       uint64_t *values)
{
	/* A counter that this input lacks never ran, which reads as unmeasured. */
	memset(values, 0, sizeof *values * all->counters->len * VALUES_PER_COUNTER);
	for (guint i = 0; i < run->counters->len; i++) {
		const struct run_counter *counter = run_counter(run, i);
		uint64_t *group = values + (size_t)places->counters[i] * VALUES_PER_COUNTER;

		if (counter->source != COUNTER_READ || counter->value_index >= event->value_count ||
		    counter->times_index + TIME_RUNNING >= event->value_count)
			continue;
		group[TIME_ENABLED] = event->values[counter->times_index + TIME_ENABLED];
		group[TIME_RUNNING] = event->values[counter->times_index + TIME_RUNNING];
		group[VALUE] = event->values[counter->value_index];
	}
	event->values = values;
	event->value_count = all->counters->len * VALUES_PER_COUNTER;
}
