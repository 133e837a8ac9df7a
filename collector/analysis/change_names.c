#include "analysis/change_names.h"

#include "base/text.h"
#include "symbols/frames.h"

#include <string.h>

enum {
	/* Comparing what was typed with more names than this would make a typo slow. */
	MOST_CHOICES = 20000,
	/* Programs use these as locks, but only their waits are known. */
	HOLDS_UNSEEN = 1U << OBJECT_SEMAPHORE | 1U << OBJECT_FUTEX,
};

static void offer(GHashTable *choices, const char *name)
{
	if (*name && g_hash_table_size(choices) < MOST_CHOICES)
		g_hash_table_add(choices, (gpointer)name);
}

static bool refuse(const char *what, const char *typed, GHashTable *choices, GError **error)
{
	if (!g_hash_table_size(choices))
		return fail_usage(error, "no %s \"%s\": this trace has no %ss", what, typed, what);
	guint count;
	g_autofree const char **names =
		(const char **)g_hash_table_get_keys_as_array(choices, &count);
	return fail_usage(error, "no %s \"%s\" in this trace; the nearest is \"%s\"", what, typed,
			  text_nearest(typed, names));
}

static const char *place_of(const char *name)
{
	return strrchr(name, '(') ?: "";
}

static bool is_brief_name(const struct object *object, const char *typed)
{
	if (object->naming != NAMED_BY_SITE || strcmp(place_of(object->name), place_of(typed)) != 0)
		return false;
	g_autofree char *brief = object_name_briefly(object, object->name);
	return g_str_equal(brief, typed);
}

char *names_to_type(const struct definitions *definitions, uint32_t object, const char *name)
{
	g_autofree char *brief = object_name_briefly(definitions_object(definitions, object), name);

	for (uint32_t i = 1; i < definitions_limit(definitions, DEFINITION_OBJECT); i++) {
		const struct object *other = definitions_object(definitions, i);
		if (!g_str_equal(other->name, name) && is_brief_name(other, brief))
			return g_strdup(name);
	}
	return g_steal_pointer(&brief);
}

/* "shards" and "shards[]" name "shards+0x40"; "cache.c:88" names "init (cache.c:88)". */
static bool names_part_of(const struct object *object, const char *typed)
{
	size_t length = strlen(typed) - (g_str_has_suffix(typed, "[]") ? 2 : 0);
	if (strncmp(object->name, typed, length) == 0) {
		const char *rest = object->name + length;
		return !*rest ||
		       (object->naming != NAMED_BY_USER && (*rest == '+' || *rest == '['));
	}
	const char *place = strrchr(object->name, '(');
	return object->naming == NAMED_BY_SITE && place && strncmp(place + 1, typed, length) == 0 &&
	       strcmp(place + 1 + length, ")") == 0;
}

static unsigned kind_bit(const struct object *object)
{
	return 1U << (object_is_gil(object) ? OBJECT_FUTEX : object->kind);
}

static bool find_objects(const struct definitions *definitions, const char *typed, const char *what,
			 unsigned kinds, bool *objects, GError **error)
{
	uint32_t limit = definitions_limit(definitions, DEFINITION_OBJECT);
	guint64 id = 0;
	if (!g_ascii_string_to_unsigned(typed + (*typed == '#'), 10, 1, UINT32_MAX, &id, NULL))
		id = 0;
	g_autoptr(GHashTable) choices = g_hash_table_new(g_str_hash, g_str_equal);
	const struct object *other_kind = NULL;
	bool found = false;
	for (uint32_t i = 1; i < limit; i++) {
		const struct object *object = definitions_object(definitions, i);
		bool named =
			i == id ||
			(*typed && (names_part_of(object, typed) || is_brief_name(object, typed)));
		if (!(kinds & kind_bit(object))) {
			other_kind = named && object->kind != OBJECT_NONE ? object : other_kind;
			continue;
		}
		offer(choices, object->name);
		objects[i] |= named;
		found |= named;
	}
	if (found)
		return true;
	if (other_kind && kinds & 1U << OBJECT_MUTEX && HOLDS_UNSEEN & kind_bit(other_kind))
		return fail_usage(error,
				  "\"%s\" is a %s, whose critical sections weft cannot see; try "
				  "--remove, or --function with the code inside",
				  typed,
				  object_is_gil(other_kind) ? "lock"
							    : object_kind_name(other_kind->kind));
	if (other_kind)
		return fail_usage(error, "\"%s\" is a %s, not a %s; `weft report` lists the %ss",
				  typed, object_kind_name(other_kind->kind), what, what);
	if (id)
		return fail_usage(error, "no %s has the id %s; `weft report --json` lists the ids",
				  what, typed);
	return refuse(what, typed, choices, error);
}

bool names_find_locks(const struct definitions *definitions, const char *typed, bool any_wait,
		      bool *objects, GError **error)
{
	unsigned kinds = 1U << OBJECT_MUTEX | 1U << OBJECT_RWLOCK | 1U << OBJECT_SPINLOCK;
	return find_objects(definitions, typed, "lock", kinds | (any_wait ? HOLDS_UNSEEN : 0),
			    objects, error);
}

bool names_find_barriers(const struct definitions *definitions, const char *typed, bool *objects,
			 GError **error)
{
	return find_objects(definitions, typed, "barrier", 1U << OBJECT_BARRIER, objects, error);
}

bool names_function_matches(const char *function, const char *typed)
{
	return function_matches(function, typed);
}

bool names_find_function(const struct definitions *definitions, const char *typed, GError **error)
{
	g_autoptr(GHashTable) choices = g_hash_table_new(g_str_hash, g_str_equal);
	uint32_t limit = definitions_limit(definitions, DEFINITION_FRAME);
	for (uint32_t i = 1; i < limit; i++) {
		const char *function = definitions_frame(definitions, i)->function;
		if (names_function_matches(function, typed))
			return true;
		offer(choices, function);
	}
	return refuse("function", typed, choices, error);
}

bool names_find_region(GHashTable *regions, const char *typed, GError **error)
{
	return g_hash_table_contains(regions, typed) || refuse("region", typed, regions, error);
}

bool *names_stacks_with(const struct definitions *definitions, const char *typed)
{
	uint32_t frames = definitions_limit(definitions, DEFINITION_FRAME);
	uint32_t stacks = definitions_limit(definitions, DEFINITION_STACK);
	g_autofree bool *matches = g_new0(bool, frames + 1);
	for (uint32_t i = 1; i < frames; i++)
		matches[i] =
			names_function_matches(definitions_frame(definitions, i)->function, typed);
	bool *found = g_new0(bool, stacks + 1);
	for (uint32_t i = 1; i < stacks; i++) {
		const struct stack *stack = definitions_stack(definitions, i);
		for (uint32_t depth = 0; depth < stack->depth && !found[i]; depth++)
			found[i] = stack->frames[depth] < frames && matches[stack->frames[depth]];
	}
	return found;
}

static bool frame_is_at(const struct frame *frame, const char *typed)
{
	if (function_matches(frame->function, typed))
		return true;
	g_autofree char *file = g_path_get_basename(frame->file);
	g_autofree char *line = g_strdup_printf("%s:%u", file, frame->line);
	if (!strstr(typed, file))
		return false;
	g_autofree char *brief = frame_describe_briefly(frame), *whole = frame_describe(frame);
	return g_str_equal(typed, line) || g_str_equal(typed, brief) || g_str_equal(typed, whole);
}

/* `parts` has, for each frame, a bit for each part of the place that it is at. */
static bool passes_through(const struct stack *stack, const uint8_t *parts, uint32_t frames,
			   guint part_count)
{
	guint next = 0;

	for (uint32_t i = 0; i < stack->depth && next < part_count; i++)
		next += stack->frames[i] < frames && parts[stack->frames[i]] & 1U << next;
	return next == part_count;
}

bool change_stacks_at(const struct definitions *definitions, const char *typed, bool *stacks,
		      GError **error)
{
	uint32_t frames = definitions_limit(definitions, DEFINITION_FRAME);
	g_auto(GStrv) names = g_strsplit(typed, " < ", CHAR_BIT);
	guint count = g_strv_length(names);
	g_autofree uint8_t *parts = g_new0(uint8_t, frames + 1);
	g_autoptr(GHashTable) choices = g_hash_table_new(g_str_hash, g_str_equal);
	bool found = false;

	for (uint32_t i = 1; i < frames; i++) {
		const struct frame *frame = definitions_frame(definitions, i);
		for (guint j = 0; j < count; j++)
			parts[i] |= (uint8_t)(frame_is_at(frame, g_strstrip(names[j])) << j);
		offer(choices, frame->function);
	}
	for (uint32_t i = 1; count && i < definitions_limit(definitions, DEFINITION_STACK); i++)
		if (passes_through(definitions_stack(definitions, i), parts, frames, count))
			found = stacks[i] = true;
	return found || refuse("place", typed, choices, error);
}

static bool pool_is_named(const struct pool_row *pool, const char *typed)
{
	return (g_str_equal(typed, "ranks") && g_str_has_prefix(pool->pattern, RANK_TITLE)) ||
	       g_str_equal(pool->label, typed) || g_str_equal(pool->pattern, typed) ||
	       (g_str_equal(pool->label, pool->entry) && function_matches(pool->entry, typed));
}

static bool thread_is_named(const struct thread_row *thread, const char *typed)
{
	g_autofree char *tid = g_strdup_printf("%u", thread->tid);

	return g_str_equal(thread->name, typed) || g_str_equal(tid, typed) ||
	       function_matches(thread->pool->entry, typed) ||
	       (thread->pool->is_main && g_str_equal(typed, "main"));
}

GArray *change_find_pool(const struct summary *summary, const char *typed, GError **error)
{
	g_autoptr(GArray) threads = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) choices = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < summary->pools->len; i++) {
		struct pool_row *pool = summary->pools->pdata[i];
		if (pool_is_named(pool, typed))
			g_hash_table_add(named, pool);
		offer(choices, pool->label);
	}
	for (guint i = 0; *typed && i < summary->threads->len; i++) {
		const struct thread_row *thread = summary->threads->pdata[i];
		if (g_hash_table_size(named) ? g_hash_table_contains(named, thread->pool)
					     : thread_is_named(thread, typed))
			g_array_append_val(threads, thread->index);
	}
	return threads->len || refuse("pool", typed, choices, error) ? g_steal_pointer(&threads)
								     : NULL;
}

/*
 * Unnamed threads all have the program's name, also a main thread that only waits for the rest.
 * Keeps the busiest pool of several threads in `threads`, and returns the others.
 */
static GArray *split_off_namesakes(const struct summary *summary, GArray *threads)
{
	GArray *namesakes = g_array_new(false, false, sizeof(uint32_t));
	const struct pool_row *workers = NULL;
	guint kept = 0;

	for (guint i = 0; i < threads->len; i++) {
		const struct pool_row *pool =
			summary_thread(summary, g_array_index(threads, uint32_t, i))->pool;
		if (pool->thread_count > 1 &&
		    (!workers || pool->most_running_ns > workers->most_running_ns))
			workers = pool;
	}
	for (guint i = 0; i < threads->len; i++) {
		uint32_t index = g_array_index(threads, uint32_t, i);
		if (!workers || summary_thread(summary, index)->pool == workers)
			g_array_index(threads, uint32_t, kept++) = index;
		else
			g_array_append_val(namesakes, index);
	}
	g_array_set_size(threads, kept);
	return namesakes;
}

bool change_find_balance(const struct summary *summary, const char *typed, struct change *change,
			 GError **error)
{
	const struct definitions *definitions = trace_definitions(summary->trace);
	g_autofree bool *barriers =
		g_new0(bool, definitions_limit(definitions, DEFINITION_OBJECT) + 1);
	g_autoptr(GError) no_barrier = NULL, no_pool = NULL;

	if (names_find_barriers(definitions, typed, barriers, &no_barrier)) {
		change->balanced_barriers = g_steal_pointer(&barriers);
		return true;
	}
	change->pool = change_find_pool(summary, typed, &no_pool);
	change->balanced = change->pool != NULL;
	if (change->pool)
		change->namesakes = split_off_namesakes(summary, change->pool);
	return change->balanced ||
	       fail_usage(error, "%s; and %s", no_barrier->message, no_pool->message);
}
