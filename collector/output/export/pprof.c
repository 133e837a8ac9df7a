/* A gzipped pprof profile of one metric. Threads, calls and objects are the samples' labels. */
#include "base/text.h"
#include "output/export/protobuf.h"
#include "output/export/weighted_stacks.h"
#include "pprof.pb-c.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>

struct pprof {
	struct export_job *job;
	gzFile file;
	GByteArray *buffer;
	GHashTable *strings, *mappings, *functions, *locations;
};

static void write_part(struct pprof *out, const Pprof__Profile *part)
{
	protobuf_pack(out->buffer, &part->base);
	gzwrite(out->file, out->buffer->data, out->buffer->len);
}

static int64_t string_index(struct pprof *out, const char *text)
{
	bool is_new;
	uint32_t number = export_number(out->strings, text, &is_new);
	if (is_new) {
		g_autofree char *printable = text_printable(text);
		write_part(out, &(Pprof__Profile){MESSAGE(pprof__profile), .n_string_table = 1,
						  .string_table = &printable});
	}
	return number - 1;
}

/* The flags tell pprof that names are complete, so that it does not look for the binary. */
static uint64_t mapping_id(struct pprof *out, const char *module)
{
	if (!*module)
		return 0;
	bool is_new;
	uint32_t id = export_number(out->mappings, module, &is_new);
	if (is_new) {
		Pprof__Mapping *mapping = &(Pprof__Mapping){MESSAGE(pprof__mapping),
							    .id = id,
							    .filename = string_index(out, module),
							    .has_functions = true,
							    .has_filenames = true,
							    .has_line_numbers = true,
							    .has_inline_frames = true};
		write_part(out, &(Pprof__Profile){MESSAGE(pprof__profile), .n_mapping = 1,
						  .mapping = &mapping});
	}
	return id;
}

static uint64_t function_id(struct pprof *out, const struct frame *frame)
{
	int64_t name = string_index(out, frame->function), file = string_index(out, frame->file);
	g_autofree char *key = g_strdup_printf("%" PRId64 " %" PRId64, name, file);
	bool is_new;
	uint32_t id = export_number(out->functions, key, &is_new);
	if (is_new) {
		Pprof__Function *function = &(Pprof__Function){MESSAGE(pprof__function), .id = id,
							       .name = name, .filename = file};
		write_part(out, &(Pprof__Profile){MESSAGE(pprof__profile), .n_function = 1,
						  .function = &function});
	}
	return id;
}

/* A location is a real frame together with those inlined into it, which come before it. */
static uint64_t location_id(struct pprof *out, const struct frame *frames, size_t count)
{
	uint64_t mapping = mapping_id(out, frames[count - 1].module);
	g_autofree Pprof__Line *lines = g_new(Pprof__Line, count);
	g_autofree Pprof__Line **pointers = g_new(Pprof__Line *, count);
	g_autoptr(GString) key = g_string_new(NULL);
	g_string_printf(key, "%" PRIu64, mapping);
	for (size_t i = 0; i < count; i++) {
		lines[i] = (Pprof__Line){MESSAGE(pprof__line),
					 .function_id = function_id(out, &frames[i]),
					 .line = frames[i].line};
		pointers[i] = &lines[i];
		g_string_append_printf(key, " %" PRIu64 ":%" PRIu32, lines[i].function_id,
				       frames[i].line);
	}
	bool is_new;
	uint32_t id = export_number(out->locations, key->str, &is_new);
	if (is_new) {
		Pprof__Location *location = &(Pprof__Location){MESSAGE(pprof__location), .id = id,
							       .mapping_id = mapping,
							       .n_line = count, .line = pointers};
		write_part(out, &(Pprof__Profile){MESSAGE(pprof__profile), .n_location = 1,
						  .location = &location});
	}
	return id;
}

static GArray *locate(struct pprof *out, const struct profile_entry *entry)
{
	g_autoptr(GArray) frames = weighted_stacks_frames(out->job, entry);
	const struct frame *frame = &g_array_index(frames, struct frame, 0);
	GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	for (guint first = 0, last = 0; last < frames->len; last++) {
		if (frame[last].inlined && last + 1 < frames->len)
			continue;
		uint64_t id = location_id(out, &frame[first], last + 1 - first);
		g_array_append_val(ids, id);
		first = last + 1;
	}
	return ids;
}

static void write_sample(struct pprof *out, const struct profile *profile,
			 const struct profile_entry *entry)
{
	const struct object *object =
		definitions_object(trace_definitions(out->job->trace), entry->object);
	const struct profile_thread *thread = profile_thread(profile, entry->thread_index);
	g_autofree char *tid = g_strdup_printf("%" PRIu32, thread->tid);
	const char *const texts[][2] = {
		{"thread", thread->name},
		{"tid", thread->tid ? tid : ""},
		{"call", entry->call ? call_info(entry->call)->name : ""},
		{object_kind_is_lock(object->kind) ? "lock" : "object", object->name},
	};
	Pprof__Label labels[G_N_ELEMENTS(texts)], *pointers[G_N_ELEMENTS(texts)];
	size_t count = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		if (!*texts[i][1])
			continue;
		labels[i] = (Pprof__Label){MESSAGE(pprof__label)};
		labels[i].key = string_index(out, texts[i][0]);
		labels[i].str = string_index(out, texts[i][1]);
		pointers[count++] = &labels[i];
	}

	g_autoptr(GArray) locations = locate(out, entry);
	int64_t values[] = {(int64_t)entry->count, (int64_t)entry->weight};
	Pprof__Sample *sample =
		&(Pprof__Sample){MESSAGE(pprof__sample),
				 .n_location_id = locations->len,
				 .location_id = &g_array_index(locations, uint64_t, 0),
				 .n_value = 2,
				 .value = values,
				 .n_label = count,
				 .label = pointers};
	write_part(out,
		   &(Pprof__Profile){MESSAGE(pprof__profile), .n_sample = 1, .sample = &sample});
}

static Pprof__ValueType value_type(struct pprof *out, const char *type, const char *unit)
{
	int64_t type_index = string_index(out, type);
	return (Pprof__ValueType){MESSAGE(pprof__value_type), .type = type_index,
				  .unit = string_index(out, unit)};
}

/* The types are those of Go's CPU and contention profiles, which other readers recognise. */
static void write_header(struct pprof *out, size_t metric)
{
	const struct export_job *job = out->job;
	const struct run *run = trace_run(job->trace);
	const char *name = weighted_stacks_metric_name(job, metric);
	bool waits = metric == PROFILE_WAIT || metric == PROFILE_BLAME;
	bool sampled = metric == PROFILE_CPU && run->sample_hz > 0;

	string_index(out, "");
	Pprof__ValueType count = value_type(out, waits ? "contentions" : "samples", "count");
	Pprof__ValueType weight =
		value_type(out, waits ? "delay" : name,
			   metric < PROFILE_FIRST_COUNTER ? "nanoseconds" : "count");
	g_autofree char *command = export_command_line(job);
	g_autofree char *text = g_strdup_printf("weft, by %s: %s", name, command);
	int64_t comment = string_index(out, text);
	write_part(out,
		   &(Pprof__Profile){
			   MESSAGE(pprof__profile),
			   .n_sample_type = 2,
			   .sample_type = (Pprof__ValueType *[]){&count, &weight},
			   .has_time_nanos = true,
			   .time_nanos = (int64_t)((uint64_t)run->start_unix_ns + job->totals.from),
			   .has_duration_nanos = true,
			   .duration_nanos = (int64_t)job->totals.recorded_ns,
			   .period_type = sampled ? &weight : &count,
			   .has_period = true,
			   .period = sampled ? 1000000000 / run->sample_hz : 1,
			   .n_comment = 1,
			   .comment = &comment,
		   });
}

/* pprof takes the first mapping for the program. */
static void map_program(struct pprof *out)
{
	const struct definitions *definitions = trace_definitions(out->job->trace);
	for (uint32_t id = 1; id < definitions_limit(definitions, DEFINITION_FRAME); id++) {
		const char *module = definitions_frame(definitions, id)->module;
		if (*module && *module != '[' && !strstr(module, ".so")) {
			mapping_id(out, module);
			return;
		}
	}
}

bool export_pprof(struct export_job *job, FILE *stream, GError **error)
{
	size_t metric;
	g_autoptr(Profile) profile = weighted_stacks_replay_one(job, &metric, error);
	if (!profile)
		return false;
	gzFile file = gzdopen(dup(fileno(stream)), "wb");
	if (!file)
		return fail(error, "cannot write the profile: %s", g_strerror(errno));

	g_autoptr(GByteArray) buffer = g_byte_array_new();
	g_autoptr(GHashTable) strings = export_names_new();
	g_autoptr(GHashTable) mappings = export_names_new();
	g_autoptr(GHashTable) functions = export_names_new();
	g_autoptr(GHashTable) locations = export_names_new();
	struct pprof out = {job, file, buffer, strings, mappings, functions, locations};
	write_header(&out, metric);
	map_program(&out);
	const GPtrArray *entries = profile_entries(profile, metric);
	for (guint i = 0; i < entries->len; i++)
		write_sample(&out, profile, entries->pdata[i]);

	int status;
	g_autofree char *cause = g_strdup(gzerror(file, &status));
	bool closed = gzclose(file) == Z_OK;
	if (status != Z_OK || !closed)
		return fail(error, "cannot write %s: %s",
			    job->output_path ? job->output_path : "the profile",
			    status != Z_OK ? cause : g_strerror(errno));
	return true;
}
