/*
 * Callgrind's call graph, with every metric as an event. Readers add up repeated lines, so each
 * stack is written as it comes: a call for each pair of frames, and a cost for the innermost.
 */
#include "base/numbers.h"
#include "base/text.h"
#include "output/export/weighted_stacks.h"

#include <inttypes.h>

struct callgrind {
	struct export_job *job;
	FILE *stream;
	GHashTable *objects, *files, *functions; /* the format's three sets of numbers */
	GArray *metrics;                         /* size_t: those that were measured */
};

static void write_name(struct callgrind *out, const char *key, GHashTable *names, const char *name)
{
	bool is_new;
	fprintf(out->stream, "%s=(%" PRIu32 ")", key, export_number(names, name, &is_new));
	if (is_new) {
		g_autofree char *printable = g_strstrip(text_printable(name));
		fprintf(out->stream, " %s", *printable ? printable : "???");
	}
	fputc('\n', out->stream);
}

/* Readers would count a recursive function once for each level; "name'2" is the usual remedy. */
static GPtrArray *name_levels(const GArray *frames)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_set_size(names, (gint)frames->len);
	g_autoptr(GHashTable) levels = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = frames->len; i-- > 0;) {
		const char *function = g_array_index(frames, struct frame, i).function;
		guint level = GPOINTER_TO_UINT(g_hash_table_lookup(levels, function)) + 1;
		g_hash_table_insert(levels, (gpointer)function, GUINT_TO_POINTER(level));
		names->pdata[i] =
			level == 1 ? g_strdup(function) : g_strdup_printf("%s'%u", function, level);
	}
	return names;
}

static void write_cost(struct callgrind *out, uint32_t line, guint column, uint64_t weight)
{
	fprintf(out->stream, "%" PRIu32, line);
	for (guint i = 0; i < column; i++)
		fputs(" 0", out->stream);
	fprintf(out->stream, " %" PRIu64 "\n", weight);
}

static void write_stack(struct callgrind *out, guint column, const struct profile_entry *entry)
{
	/* Without one root, a function at the top of a cut stack would lose that inclusive cost. */
	static const struct frame root = {.function = "[all]", .file = "", .module = ""};
	g_autoptr(GArray) frames = weighted_stacks_frames(out->job, entry);
	g_array_append_val(frames, root);
	g_autoptr(GPtrArray) names = name_levels(frames);

	for (guint i = frames->len; i-- > 0;) {
		const struct frame *frame = &g_array_index(frames, struct frame, i);
		write_name(out, "ob", out->objects, frame->module);
		write_name(out, "fl", out->files, frame->file);
		write_name(out, "fn", out->functions, names->pdata[i]);
		if (i > 0) {
			const struct frame *callee = frame - 1;
			write_name(out, "cob", out->objects, callee->module);
			write_name(out, "cfi", out->files, callee->file);
			write_name(out, "cfn", out->functions, names->pdata[i - 1]);
			fprintf(out->stream, "calls=%" PRIu64 " %" PRIu32 "\n",
				MAX(entry->count, 1), callee->line);
		}
		write_cost(out, frame->line, column, entry->weight);
	}
	fputc('\n', out->stream);
}

static gint by_stack(gconstpointer left, gconstpointer right)
{
	const struct profile_entry *a = left, *b = right;
	if (a->stack != b->stack)
		return compare_numbers(a->stack, b->stack);
	return a->call != b->call ? (int)a->call - (int)b->call : g_strcmp0(a->leaf, b->leaf);
}

/* The graph has no place for threads or objects, so entries that differ only in them merge. */
static void write_metric(struct callgrind *out, guint column, const GPtrArray *entries)
{
	g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(struct profile_entry));
	for (guint i = 0; i < entries->len; i++)
		g_array_append_vals(sorted, entries->pdata[i], 1);
	g_array_sort(sorted, by_stack);

	for (guint i = 0; i < sorted->len; i++) {
		struct profile_entry *entry = &g_array_index(sorted, struct profile_entry, i);
		if (i + 1 < sorted->len && by_stack(entry, entry + 1) == 0) {
			entry[1].weight += entry->weight;
			entry[1].count += entry->count;
		} else if (entry->weight > 0) {
			write_stack(out, column, entry);
		}
	}
}

/* A letter, then letters and digits: "page-faults" is PageFaults. */
static char *event_name(const char *metric_name, GHashTable *taken)
{
	GString *name = g_string_new(g_ascii_isalpha(*metric_name) ? "" : "E");
	bool starts_word = true;
	for (const char *at = metric_name; *at; at++) {
		if (g_ascii_isalnum(*at))
			g_string_append_c(name, starts_word ? g_ascii_toupper(*at) : *at);
		starts_word = !g_ascii_isalnum(*at);
	}
	while (!g_hash_table_add(taken, g_strdup(name->str)))
		g_string_append_c(name, 'X');
	return g_string_free(name, FALSE);
}

static void write_header(struct callgrind *out, const struct profile *profile)
{
	static const char *const labels[] = {[PROFILE_CPU] = "CPU time, shared out by samples (ns)",
					     [PROFILE_WAIT] = "Waiting (ns)",
					     [PROFILE_BLAME] = "Lock waiting caused (ns)"};
	g_autofree char *command = export_command_line(out->job);
	fprintf(out->stream,
		"# callgrind format\nversion: 1\ncreator: weft " WEFT_VERSION "\ncmd: %s\n"
		"desc: Calls: numbers of samples and waits, not of calls\npositions: line\n",
		command);

	g_autoptr(GString) events = g_string_new("events:");
	g_autoptr(GHashTable) taken = export_names_new();
	for (size_t metric = 0; metric < profile_metric_count(profile); metric++) {
		g_autofree char *name =
			text_printable(weighted_stacks_metric_name(out->job, metric));
		if (profile_unavailable(profile, metric)) {
			g_autofree char *reason =
				text_printable(profile_unavailable(profile, metric));
			fprintf(out->stream, "desc: Unavailable: %s (%s)\n", name, reason);
			continue;
		}
		g_autofree char *event = event_name(metric == PROFILE_CPU ? "CPU" : name, taken);
		fprintf(out->stream, "event: %s : %s\n", event,
			metric < PROFILE_FIRST_COUNTER ? labels[metric] : name);
		g_string_append_printf(events, " %s", event);
		g_array_append_val(out->metrics, metric);
	}
	fprintf(out->stream, "%s\n", events->str);
}

static void write_totals(struct callgrind *out, const struct profile *profile, const char *key)
{
	fputs(key, out->stream);
	for (guint i = 0; i < out->metrics->len; i++)
		fprintf(out->stream, " %" PRIu64,
			profile_total(profile, g_array_index(out->metrics, size_t, i)));
	fputs("\n\n", out->stream);
}

bool export_callgrind(struct export_job *job, FILE *stream, GError **error)
{
	(void)error;
	g_autoptr(Profile) profile = weighted_stacks_replay(job, SHOWS_COUNTERS);
	g_autoptr(GHashTable) objects = export_names_new();
	g_autoptr(GHashTable) files = export_names_new();
	g_autoptr(GHashTable) functions = export_names_new();
	g_autoptr(GArray) metrics = g_array_new(FALSE, FALSE, sizeof(size_t));
	struct callgrind out = {job, stream, objects, files, functions, metrics};

	if (profile_unavailable(profile, PROFILE_CPU))
		export_note(job, "CPU time is left out, since %s",
			    profile_unavailable(profile, PROFILE_CPU));
	write_header(&out, profile);
	write_totals(&out, profile, "summary:");
	for (guint i = 0; i < metrics->len; i++)
		write_metric(&out, i, profile_entries(profile, g_array_index(metrics, size_t, i)));
	write_totals(&out, profile, "totals:");
	return true;
}
