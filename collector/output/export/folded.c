/* Folded stacks, for flame graphs: "outermost;...;innermost WEIGHT", one line for each stack. */
#include "base/text.h"
#include "output/export/weighted_stacks.h"

#include <inttypes.h>
#include <string.h>

/* The format has no escapes, so its one separator is replaced. */
static void append_frame(GString *line, const char *name)
{
	g_autofree char *printable = g_strstrip(text_printable(name));
	if (line->len > 0)
		g_string_append_c(line, ';');
	g_string_append(line, *printable ? g_strdelimit(printable, ";", ':') : "[unnamed]");
}

static char *fold(const struct export_job *job, const struct profile *profile,
		  const struct profile_entry *entry)
{
	GString *line = g_string_new(NULL);
	if (job->by_thread && entry->thread_index != NO_THREAD)
		append_frame(line, profile_thread(profile, entry->thread_index)->name);

	g_autoptr(GArray) frames = weighted_stacks_frames(job, entry);
	for (guint i = frames->len; i-- > 0;)
		append_frame(line, g_array_index(frames, struct frame, i).function);

	if (job->by_object && (entry->object || entry->call)) {
		const struct object *object =
			definitions_object(trace_definitions(job->trace), entry->object);
		g_autofree char *label = g_strdup_printf(
			"[%s]", entry->object ? object->name : call_info(entry->call)->name);
		append_frame(line, label);
	}
	return g_string_free(line, FALSE);
}

static gint compare_lines(gconstpointer a, gconstpointer b, gpointer unused)
{
	(void)unused;
	return strcmp(a, b);
}

static gboolean write_line(gpointer line, gpointer weight, gpointer stream)
{
	fprintf(stream, "%s %" PRIu64 "\n", (const char *)line, *(const uint64_t *)weight);
	return FALSE;
}

bool export_folded(struct export_job *job, FILE *stream, GError **error)
{
	size_t metric;
	g_autoptr(Profile) profile = weighted_stacks_replay_one(job, &metric, error);
	if (!profile)
		return false;

	g_autoptr(GTree) lines = g_tree_new_full(compare_lines, NULL, g_free, g_free);
	const GPtrArray *entries = profile_entries(profile, metric);
	for (guint i = 0; i < entries->len; i++) {
		const struct profile_entry *entry = entries->pdata[i];
		if (entry->weight == 0)
			continue;
		g_autofree char *line = fold(job, profile, entry);
		uint64_t *weight = g_tree_lookup(lines, line);
		if (!weight) {
			weight = g_new0(uint64_t, 1);
			g_tree_insert(lines, g_steal_pointer(&line), weight);
		}
		*weight += entry->weight;
	}
	g_tree_foreach(lines, write_line, stream);
	return true;
}
