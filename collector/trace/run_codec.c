#include "trace/run_codec.h"

#include "trace/event.h"
#include "trace/format.h"

#include <jansson.h>

enum {
	/* Of the command, and of the warnings. Escapes can make them six times as long. */
	LIST_MAX_BYTES = 192 << 10,
	HOST_NAME_MAX_BYTES = 64,
};

static json_t *text_to_json(const char *text, size_t most)
{
	g_autofree char *valid = g_utf8_make_valid(text ?: "", (gssize)strnlen(text ?: "", most));

	return json_string(valid);
}

static json_t *list_to_json(char *const *texts, size_t count)
{
	json_t *list = json_array();

	for (size_t i = 0, size = 0; i < count && size < LIST_MAX_BYTES; i++) {
		size_t length = strnlen(texts[i], LIST_MAX_BYTES - size);

		json_array_append_new(list, text_to_json(texts[i], length));
		size += length + 1;
	}
	return list;
}

static json_t *hosts_to_json(const struct run *run)
{
	json_t *list = json_array();

	for (guint i = 0; i < MIN(run->hosts->len, (guint)TRACE_MAX_HOSTS); i++) {
		const struct run_host *host = run_host(run, i);

		json_array_append_new(
			list, json_pack("{so sI sI sf sI sI sb sb sb}", "name",
					text_to_json(host->name, HOST_NAME_MAX_BYTES), "cpu_count",
					(json_int_t)host->cpu_count, "usable_cpus",
					(json_int_t)host->usable_cpus, "cpu_quota", host->cpu_quota,
					"throttled_ns", (json_int_t)host->throttled_ns, "busy_ns",
					(json_int_t)host->busy_ns, "has_switches",
					host->has_switches, "has_samples", host->has_samples,
					"samples_system_time", host->samples_system_time));
	}
	return list;
}

static json_t *counters_to_json(const struct run *run)
{
	json_t *list = json_array();

	for (guint i = 0; i < MIN(run->counters->len, (guint)TRACE_MAX_COUNTERS); i++) {
		const struct run_counter *counter = run_counter(run, i);
		json_t *reason = counter->reason
					 ? text_to_json(counter->reason, TRACE_MAX_NAME_BYTES)
					 : NULL;

		json_array_append_new(list,
				      json_pack("{so so? si sI sI sb sb}", "name",
						text_to_json(counter->name, TRACE_MAX_NAME_BYTES),
						"reason", reason, "source", (int)counter->source,
						"value_index", (json_int_t)counter->value_index,
						"times_index", (json_int_t)counter->times_index,
						"user_only", counter->user_only, "one_core_type",
						counter->one_core_type));
	}
	return list;
}

static json_t *names_to_json(void)
{
#define FIRST(name, ...) #name,
#define SECOND(id, name, ...) name,
#define LAST(id, name) name,
	static const char *const calls[] = {CALLS(FIRST)};
	static const char *const events[] = {EVENT_KINDS(SECOND)};
	static const char *const objects[] = {OBJECT_KINDS(LAST)};
	static const char *const groups[] = {EVENT_GROUPS(SECOND)};
#undef FIRST
#undef SECOND
#undef LAST
	return json_pack("{so so so so}", "calls", list_to_json((char *const *)calls, CALL_COUNT),
			 "events", list_to_json((char *const *)events, EVENT_KIND_COUNT), "objects",
			 list_to_json((char *const *)objects, OBJECT_KIND_COUNT), "groups",
			 list_to_json((char *const *)groups, GROUP_COUNT));
}

char *run_encode(const struct run *run)
{
	json_auto_t *json = json_pack(
		"{so so sI sI sb sI sI sI sI so so so so}", "command",
		list_to_json(run->command, run->command ? g_strv_length(run->command) : 0),
		"weft_version", text_to_json(run->weft_version, TRACE_MAX_NAME_BYTES),
		"start_unix_ns", (json_int_t)run->start_unix_ns, "groups", (json_int_t)run->groups,
		"logs_everything", run->logs_everything, "sample_hz", (json_int_t)run->sample_hz,
		"collector_cpu_ns", (json_int_t)run->collector_cpu_ns, "overhead_ns",
		(json_int_t)run->overhead_ns, "late_events", (json_int_t)run->late_events, "hosts",
		hosts_to_json(run), "counters", counters_to_json(run), "warnings",
		list_to_json((char *const *)run->warnings->pdata, run->warnings->len), "names",
		names_to_json());

	json_object_set_new(json, "arguments", json_string(argument_policy_names[run->arguments]));
	json_object_set_new(json, "ending", json_integer(run->ending));
	json_object_set_new(json, "ending_code", json_integer(run->ending_code));
	if (run->has_crashed_child)
		json_object_set_new(json, "crashed_child", json_true());
	json_object_set_new(json, "cut_short", json_boolean(run->is_cut_short));
	json_object_set_new(json, "attached", json_boolean(run->is_attached));
	return json_dumps(json, JSON_COMPACT);
}

/* A member that is missing, or of another type or range, reads as nothing. */

static uint64_t number_at(const json_t *object, const char *key, uint64_t most)
{
	uint64_t number = (uint64_t)json_integer_value(json_object_get(object, key));

	return number <= most ? number : 0;
}

static char *text_at(const json_t *object, const char *key)
{
	return g_strdup(json_string_value(json_object_get(object, key)) ?: "");
}

static bool flag_at(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

static void add_texts(GPtrArray *texts, const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		g_ptr_array_add(texts, g_strdup(json_string_value(json_array_get(list, i)) ?: ""));
}

static void add_host(struct run *run, const json_t *json)
{
	double quota = json_number_value(json_object_get(json, "cpu_quota"));
	struct run_host host = {
		.name = text_at(json, "name"),
		.cpu_count = (uint32_t)number_at(json, "cpu_count", TRACE_MAX_CPUS),
		.usable_cpus = (uint32_t)number_at(json, "usable_cpus", TRACE_MAX_CPUS),
		.cpu_quota = quota > 0 && quota <= (double)TRACE_MAX_CPUS ? quota : 0,
		.throttled_ns = number_at(json, "throttled_ns", TRACE_MAX_TIME),
		.busy_ns = number_at(json, "busy_ns", INT64_MAX),
		.has_switches = flag_at(json, "has_switches"),
		.has_samples = flag_at(json, "has_samples"),
		.samples_system_time = flag_at(json, "samples_system_time"),
	};
	g_array_append_val(run->hosts, host);
}

static void add_counter(struct run *run, const json_t *json)
{
	struct run_counter counter = {
		.name = text_at(json, "name"),
		.source = (enum counter_source)number_at(json, "source", COUNTER_MIGRATIONS),
		.value_index = (uint32_t)number_at(json, "value_index", TRACE_MAX_VALUES - 1),
		.times_index = (uint32_t)number_at(json, "times_index", TRACE_MAX_VALUES - 2),
		.user_only = flag_at(json, "user_only"),
		.one_core_type = flag_at(json, "one_core_type"),
	};
	if (counter.source == COUNTER_UNAVAILABLE ||
	    json_is_string(json_object_get(json, "reason")))
		counter.reason = text_at(json, "reason");
	g_array_append_val(run->counters, counter);
}

/* Earlier releases stored every argument, without being asked to. */
static void add_command(struct run *run, const json_t *json)
{
	g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
	const char *stored = json_string_value(json_object_get(json, "arguments"));
	enum argument_policy shown = stored ? ARGUMENTS_ALL : ARGUMENTS_MASKED;

	add_texts(words, json_object_get(json, "command"));
	g_ptr_array_add(words, NULL);
	argument_policy_parse(g_getenv(ARGUMENTS_VARIABLE), &shown);
	run->command = arguments_keep((char **)words->pdata, shown);
	if (!argument_policy_parse(stored, &run->arguments) || shown != ARGUMENTS_ALL)
		run->arguments = shown;
}

struct run *run_decode(const char *text, size_t size)
{
	json_auto_t *json = size <= TRACE_MAX_RUN_BYTES ? json_loadb(text, size, 0, NULL) : NULL;
	const json_t *hosts = json_object_get(json, "hosts");
	const json_t *counters = json_object_get(json, "counters");

	if (!json_is_object(json) || json_array_size(hosts) > TRACE_MAX_HOSTS ||
	    json_array_size(counters) > TRACE_MAX_COUNTERS)
		return NULL;

	struct run *run = run_new();
	add_command(run, json);
	run->ending = (enum run_ending)number_at(json, "ending", ENDING_VANISHED);
	run->ending_code = (int)number_at(json, "ending_code", UINT8_MAX);
	run->has_crashed_child = flag_at(json, "crashed_child");
	run->is_cut_short = flag_at(json, "cut_short");
	run->is_attached = flag_at(json, "attached");
	run->weft_version = text_at(json, "weft_version");
	run->start_unix_ns = (int64_t)number_at(json, "start_unix_ns", INT64_MAX);
	run->groups = (uint32_t)number_at(json, "groups", UINT32_MAX);
	run->logs_everything = flag_at(json, "logs_everything");
	run->sample_hz = (uint32_t)number_at(json, "sample_hz", UINT32_MAX);
	run->collector_cpu_ns = number_at(json, "collector_cpu_ns", TRACE_MAX_TIME);
	run->overhead_ns = number_at(json, "overhead_ns", TRACE_MAX_TIME);
	run->late_events = number_at(json, "late_events", INT64_MAX);
	for (size_t i = 0; i < MAX(json_array_size(hosts), 1); i++)
		add_host(run, json_array_get(hosts, i));
	for (size_t i = 0; i < json_array_size(counters); i++)
		add_counter(run, json_array_get(counters, i));
	add_texts(run->warnings, json_object_get(json, "warnings"));
	return run;
}
