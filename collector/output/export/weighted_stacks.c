#include "output/export/weighted_stacks.h"

#include "base/text.h"

const char *weighted_stacks_metric_name(const struct export_job *job, size_t metric)
{
	static const char *const names[] = {
		[PROFILE_CPU] = "cpu", [PROFILE_WAIT] = "wait", [PROFILE_BLAME] = "blame"};
	if (metric < PROFILE_FIRST_COUNTER)
		return names[metric];
	return run_counter(trace_run(job->trace), metric - PROFILE_FIRST_COUNTER)->name;
}

static bool find_metric(const struct export_job *job, size_t *metric, GError **error)
{
	size_t count = PROFILE_FIRST_COUNTER + trace_run(job->trace)->counters->len;
	g_autofree const char **names = g_new0(const char *, count + 1);
	for (*metric = 0; *metric < count; ++*metric) {
		names[*metric] = weighted_stacks_metric_name(job, *metric);
		if (g_ascii_strcasecmp(job->weight, names[*metric]) == 0)
			return true;
	}
	g_autofree char *all = g_strjoinv(", ", (char **)names);
	return fail_usage(error, "--weight: this trace has no '%s'; did you mean '%s'? (%s)",
			  job->weight, text_nearest(job->weight, names), all);
}

struct profile *weighted_stacks_replay(struct export_job *job, unsigned content)
{
	struct profile *profile = profile_new(job->trace);
	export_replay(job, profile_observer(profile), content);
	return profile;
}

struct profile *weighted_stacks_replay_one(struct export_job *job, size_t *metric, GError **error)
{
	*metric = PROFILE_CPU;
	if (job->weight && !find_metric(job, metric, error))
		return NULL;

	g_autoptr(Profile) profile =
		weighted_stacks_replay(job, *metric >= PROFILE_FIRST_COUNTER ? SHOWS_COUNTERS : 0);
	const char *reason = profile_unavailable(profile, *metric);
	if (reason && job->weight) {
		(void)fail(error, "--weight %s is unavailable: %s", job->weight, reason);
		return NULL;
	}
	if (reason) {
		export_note(job, "the stacks are weighted by waiting, since %s", reason);
		*metric = PROFILE_WAIT;
	}
	if (profile_total(profile, *metric) == 0)
		export_note(job, "the profile is empty: '%s' is 0 in this part of the recording",
			    weighted_stacks_metric_name(job, *metric));
	return g_steal_pointer(&profile);
}

static void append_label(GArray *frames, const char *label)
{
	struct frame frame = {.function = label, .file = "", .module = ""};
	g_array_append_val(frames, frame);
}

GArray *weighted_stacks_frames(const struct export_job *job, const struct profile_entry *entry)
{
	const struct definitions *definitions = trace_definitions(job->trace);
	const struct stack *stack = definitions_stack(definitions, entry->stack);
	GArray *frames = g_array_sized_new(FALSE, FALSE, sizeof(struct frame), stack->depth + 1);
	if (entry->leaf)
		append_label(frames, entry->leaf);
	for (uint32_t i = 0; i < stack->depth; i++) {
		struct frame frame = *definitions_frame(definitions, stack->frames[i]);
		if (!*frame.function)
			frame.function = "[unknown]";
		g_array_append_val(frames, frame);
	}
	if (frames->len == 0)
		append_label(frames, entry->call ? call_info(entry->call)->name : "[no stack]");
	return frames;
}
