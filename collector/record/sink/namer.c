#include "record/sink/namer.h"

#include "base/numbers.h"
#include "base/roomy_thread.h"
#include "symbols/frames.h"
#include "symbols/symbolizer.h"

#include <inttypes.h>

enum {
	MAX_INLINED = 64,
	MAX_DEPTH = 512,
	MOST_RENAMED = 256,
};

struct job {
	uint32_t id;
	enum {
		JOB_STACK,
		JOB_OBJECT,
		JOB_IMPROVE
	} kind;
	struct object object;
	enum stack_extent extent;
	bool is_sample;
	size_t count;
	struct location locations[];
};

/* The frames at one address. */
struct place {
	struct location location;
	uint32_t count;
	uint32_t frames[];
};

struct known_frame {
	struct frame frame;
	uint32_t id;
	bool is_wrapper;
};

/* The frames that an object can be named after: the stack's site, and two callers; or 0. */
struct site {
	uint32_t frames[3];
};

/* A site that makes objects for several callers is a helper, and the callers tell them apart. */
struct maker {
	uint64_t frame;
	uint32_t first_callers[2];
	bool is_helper;
	GArray *objects; /* the ids of those named after it so far */
};

struct namer {
	GAsyncQueue *jobs;
	GMutex lock; /* over the rest, which the recorder needs once at the end */

	struct trace_writer *writer;
	struct symbolizer *symbolizer;
	GHashTable *places, *frames;
	GPtrArray *frames_by_id;
	GArray *sites;             /* struct site, by stack */
	GHashTable *makers;        /* struct maker, by frame */
	GHashTable *made;          /* by id: the struct object of those that a maker lists */
	GHashTable *vaguely_named; /* object ids */
};

static guint hash_frame(gconstpointer key)
{
	const struct frame *frame = key;
	return g_str_hash(frame->function) + frame->line * 2654435761U;
}

static gboolean same_frame(gconstpointer left, gconstpointer right)
{
	const struct frame *a = left, *b = right;
	return a->line == b->line && a->inlined == b->inlined &&
	       g_str_equal(a->function, b->function) && g_str_equal(a->file, b->file) &&
	       g_str_equal(a->module, b->module);
}

static void free_job(gpointer pointer)
{
	struct job *job = pointer;
	g_free((char *)job->object.name);
	g_free(job);
}

static void free_maker(gpointer maker)
{
	g_array_unref(((struct maker *)maker)->objects);
	g_free(maker);
}

struct namer *namer_new(void)
{
	struct namer *namer = g_new(struct namer, 1);
	*namer = (struct namer){
		.jobs = g_async_queue_new_full(free_job),
		.symbolizer = symbolizer_new(),
		.places = g_hash_table_new_full(location_hash, location_equal, g_free, NULL),
		.frames = g_hash_table_new(hash_frame, same_frame),
		.frames_by_id = g_ptr_array_new_with_free_func(g_free),
		.sites = g_array_new(FALSE, TRUE, sizeof(struct site)),
		.makers = pair_table_new(free_maker),
		.made = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.vaguely_named = g_hash_table_new(NULL, NULL),
	};
	g_ptr_array_add(namer->frames_by_id, NULL);
	return namer;
}

void namer_set_writer(struct namer *namer, struct trace_writer *writer)
{
	namer->writer = writer;
}

void namer_free(struct namer *namer)
{
	g_async_queue_unref(namer->jobs);
	g_hash_table_unref(namer->places);
	g_hash_table_unref(namer->frames);
	g_ptr_array_unref(namer->frames_by_id);
	g_array_unref(namer->sites);
	g_hash_table_unref(namer->makers);
	g_hash_table_unref(namer->made);
	g_hash_table_unref(namer->vaguely_named);
	symbolizer_free(namer->symbolizer);
	g_free(namer);
}

static void add_job(struct namer *namer, struct job header, const struct location *locations)
{
	struct job *job = g_malloc(sizeof *job + header.count * sizeof *locations);
	*job = header;
	job->object.name = g_strdup(header.object.name);
	for (size_t i = 0; i < header.count; i++)
		job->locations[i] = locations[i];
	g_async_queue_push(namer->jobs, job);
}

void namer_add_stack(struct namer *namer, uint32_t id, enum stack_extent extent, bool is_sample,
		     const struct location *locations, size_t count)
{
	add_job(namer,
		(struct job){.id = id,
			     .kind = JOB_STACK,
			     .extent = extent,
			     .is_sample = is_sample,
			     .count = count},
		locations);
}

void namer_add_object(struct namer *namer, uint32_t id, const struct object *object,
		      struct location variable)
{
	add_job(namer, (struct job){.id = id, .kind = JOB_OBJECT, .object = *object, .count = 1},
		&variable);
}

void namer_improve_object(struct namer *namer, uint32_t id, const struct object *object)
{
	add_job(namer, (struct job){.id = id, .kind = JOB_IMPROVE, .object = *object}, NULL);
}

static uint32_t intern_frame(struct namer *namer, const struct frame *frame)
{
	struct known_frame *known = g_hash_table_lookup(namer->frames, frame);
	if (!known) {
		known = g_new(struct known_frame, 1);
		*known = (struct known_frame){*frame, namer->frames_by_id->len,
					      frame_is_wrapper(frame)};
		g_hash_table_add(namer->frames, known);
		g_ptr_array_add(namer->frames_by_id, known);
		trace_writer_define_frame(namer->writer, known->id, frame);
	}
	return known->id;
}

static const struct place *find_place(struct namer *namer, struct location location)
{
	struct place *place = g_hash_table_lookup(namer->places, &location);
	if (place)
		return place;

	struct frame frames[MAX_INLINED];
	size_t count =
		module_is_weft(location.module)
			? 0
			: symbolizer_frames(namer->symbolizer, location, frames, MAX_INLINED);
	place = g_malloc(sizeof *place + count * sizeof *place->frames);
	*place = (struct place){.location = location, .count = (uint32_t)count};
	for (size_t i = 0; i < count; i++)
		place->frames[i] = intern_frame(namer, &frames[i]);
	g_hash_table_add(namer->places, place);
	return place;
}

static const struct known_frame *frame_by_id(const struct namer *namer, uint32_t id)
{
	return g_ptr_array_index(namer->frames_by_id, id);
}

static const struct place *place_at(struct namer *namer, const struct job *job, size_t index)
{
	struct location location = job->locations[index];
	return find_place(namer, job->is_sample ? symbolizer_gather(namer->symbolizer, location)
						: location);
}

/* weft tries a lock before it waits. A sample there would show a call that was never made, so the
 * try is skipped, along with the helpers that it calls in its library, such as aarch64's atomics.
 */
static size_t depth_of_our_try(struct namer *namer, const struct job *job)
{
	size_t depth = 1;

	while (depth < job->count && job->locations[depth].module == job->locations[0].module)
		depth++;
	if (depth >= job->count || !module_is_weft(job->locations[depth].module))
		return 0;
	const struct place *callee = place_at(namer, job, depth - 1);
	if (!callee->count)
		return 0;
	const struct known_frame *outermost = frame_by_id(namer, callee->frames[callee->count - 1]);
	return outermost->is_wrapper && strstr(outermost->frame.function, "_try") ? depth : 0;
}

static void define_stack(struct namer *namer, const struct job *job)
{
	uint32_t frames[MAX_DEPTH];
	struct site site = {0};
	size_t named = 0;
	struct stack stack = {.extent = job->extent, .frames = frames};

	for (size_t i = depth_of_our_try(namer, job); i < job->count; i++) {
		const struct place *place = place_at(namer, job, i);
		if (stack.depth + place->count > MAX_DEPTH) {
			stack.extent = STACK_CUT;
			break;
		}
		for (uint32_t j = 0; j < place->count; j++) {
			frames[stack.depth++] = place->frames[j];
			if (named < G_N_ELEMENTS(site.frames) &&
			    !frame_by_id(namer, place->frames[j])->is_wrapper)
				site.frames[named++] = place->frames[j];
		}
	}
	trace_writer_define_stack(namer->writer, job->id, &stack);
	g_array_set_size(namer->sites, MAX(namer->sites->len, job->id + 1));
	site.frames[0] = named || !stack.depth ? site.frames[0] : frames[0];
	g_array_index(namer->sites, struct site, job->id) = site;
}

static struct site site_of(const struct namer *namer, uint32_t stack)
{
	return stack < namer->sites->len ? g_array_index(namer->sites, struct site, stack)
					 : (struct site){0};
}

static uint32_t telling_frame(struct namer *namer, uint32_t id, const struct object *object);

/* NOLINTNEXTLINE(misc-no-recursion): once for each frame of a site. */
static void rename_after_callers(struct namer *namer, const struct maker *maker)
{
	for (guint i = 0; i < maker->objects->len; i++) {
		uint32_t id = g_array_index(maker->objects, uint32_t, i);
		g_autofree struct object *object = NULL;
		if (!g_hash_table_steal_extended(namer->made, GUINT_TO_POINTER(id), NULL,
						 (void **)&object))
			continue;
		g_autofree char *name = frame_describe(
			&frame_by_id(namer, telling_frame(namer, id, object))->frame);
		object->name = name;
		trace_writer_define_object(namer->writer, id, object);
	}
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static uint32_t telling_frame(struct namer *namer, uint32_t id, const struct object *object)
{
	struct site site = site_of(namer, object->stack);
	size_t level = 0;

	for (; level < 2 && site.frames[level + 1] && object_kind_is_lock(object->kind); level++) {
		uint32_t caller = site.frames[level + 1], next = level ? 0 : site.frames[2];
		struct maker *maker =
			pair_table_entry(namer->makers, site.frames[level], sizeof *maker);
		if (!maker->objects)
			*maker = (struct maker){site.frames[level],
						{caller, next},
						.objects = g_array_new(FALSE, FALSE, sizeof id)};
		if (!maker->is_helper &&
		    (maker->first_callers[0] != caller ||
		     (next && maker->first_callers[1] && maker->first_callers[1] != next))) {
			maker->is_helper = true;
			rename_after_callers(namer, maker);
		}
		if (maker->is_helper)
			continue;
		if (maker->objects->len < MOST_RENAMED) {
			g_array_append_val(maker->objects, id);
			g_hash_table_insert(namer->made, GUINT_TO_POINTER(id),
					    g_memdup2(object, sizeof *object));
		}
		break;
	}
	return site.frames[level];
}

/* CPython keeps no other conditions in the variable that holds its state. */
static char *variable_name(struct namer *namer, const struct job *job)
{
	g_autofree char *name = symbolizer_variable(namer->symbolizer, job->locations[0]);

	return name && job->object.kind == OBJECT_CONDITION && g_str_has_prefix(name, "_PyRuntime")
		       ? g_strdup(GIL_NAME)
		       : g_steal_pointer(&name);
}

static void define_object(struct namer *namer, const struct job *job)
{
	struct object object = job->object;

	bool was_vague = g_hash_table_remove(namer->vaguely_named, GUINT_TO_POINTER(job->id));
	g_autofree char *name = NULL;

	if (job->kind == JOB_IMPROVE && !was_vague)
		return;
	g_hash_table_remove(namer->made, GUINT_TO_POINTER(job->id));
	object.naming = NAMED_BY_USER;
	if (!object.name && job->count && job->locations[0].module) {
		name = variable_name(namer, job);
		object.name = name;
		object.naming = NAMED_BY_VARIABLE;
	}
	if (!object.name) {
		object.naming = NAMED_BY_SITE;
		const struct known_frame *site =
			frame_by_id(namer, telling_frame(namer, job->id, &object));
		name = site ? frame_describe(&site->frame)
			    : g_strdup_printf("0x%" PRIx64, object.address);
		object.name = name;
		object.naming = site ? NAMED_BY_SITE : NAMED_BY_ADDRESS;
		if (!site || site->is_wrapper)
			g_hash_table_add(namer->vaguely_named, GUINT_TO_POINTER(job->id));
	}
	trace_writer_define_object(namer->writer, job->id, &object);
}

void namer_catch_up(void *context)
{
	struct namer *namer = context;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&namer->lock);

	/* Only what is there now: the recorder may be adding more as fast as we go. */
	for (gint left = g_async_queue_length(namer->jobs); left > 0; left--) {
		struct job *job = g_async_queue_pop(namer->jobs);
		if (job->kind == JOB_STACK)
			define_stack(namer, job);
		else
			define_object(namer, job);
		free_job(job);
	}
}

static void *catch_up_apart(void *namer)
{
	namer_catch_up(namer);
	return NULL;
}

/* A runtime may write its map only as it exits. */
void namer_finish(struct namer *namer, struct run *run)
{
	GHashTableIter places;
	bool lacks_map = false, has_names = false;
	pthread_t thread;

	if (roomy_thread_start(&thread, catch_up_apart, namer) == 0)
		pthread_join(thread, NULL);

	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&namer->lock);
	g_hash_table_iter_init(&places, namer->places);
	for (const struct place *place; g_hash_table_iter_next(&places, (void **)&place, NULL);) {
		struct frame frame;
		if (!module_is_generated(place->location.module))
			continue;
		symbolizer_frames(namer->symbolizer, place->location, &frame, 1);
		bool is_named = !g_str_has_prefix(frame.function, "0x");
		if (is_named &&
		    g_str_has_prefix(frame_by_id(namer, *place->frames)->frame.function, "0x"))
			trace_writer_define_frame(namer->writer, *place->frames, &frame);
		has_names |= is_named;
		lacks_map |= !is_named;
	}
	if (lacks_map && !has_names)
		run_warn(run, "Generated code has no names, since there was no /tmp/perf-PID.map "
			      "when the recording ended. Run "
			      "Java with -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
			      "-XX:+DumpPerfMapAtExit, or if it runs on, `jcmd PID "
			      "Compiler.perfmap` before the end; Node with "
			      "--perf-basic-prof; or .NET with DOTNET_PerfMapEnabled=1.");
}
