#include "symbols/frames.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

const struct frame *definitions_site(const struct definitions *definitions, uint32_t id)
{
	const struct stack *stack = definitions_stack(definitions, id);

	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct frame *frame = definitions_frame(definitions, stack->frames[i]);

		if (!frame_is_wrapper(frame))
			return frame;
	}
	return definitions_frame(definitions, stack->depth ? stack->frames[0] : 0);
}

const char *definitions_outermost(const struct definitions *definitions, uint32_t id)
{
	const struct stack *stack = definitions_stack(definitions, id);

	for (uint32_t i = stack->depth; i-- > 0;) {
		const struct frame *frame = definitions_frame(definitions, stack->frames[i]);

		if (!frame_is_wrapper(frame))
			return frame->function;
	}
	return "";
}

char *frame_describe(const struct frame *frame)
{
	const char *function = frame->function && *frame->function ? frame->function : "?";

	if (!frame->file || !*frame->file)
		return g_strdup(function);
	g_autofree char *file = g_path_get_basename(frame->file);
	return frame->line ? g_strdup_printf("%s (%s:%u)", function, file, frame->line)
			   : g_strdup_printf("%s (%s)", function, file);
}

char *frame_describe_briefly(const struct frame *frame)
{
	g_autofree char *function = function_shorten(frame->function);
	struct frame brief = *frame;

	brief.function = function;
	return frame_describe(&brief);
}

char *object_name_briefly(const struct object *object, const char *name)
{
	if (object->naming != NAMED_BY_SITE)
		return g_strdup(name);

	const char *place = g_strrstr(name, " (") ?: "";
	g_autofree char *function = g_strndup(name, strlen(name) - strlen(place));
	g_autofree char *brief = function_shorten(function);
	return g_strconcat(brief, place, NULL);
}

bool definitions_is_in_futex_lock(const struct definitions *definitions, uint32_t id)
{
	enum {
		SEARCHED_DEPTH = 8
	};
	static const char *const slow_paths[] = {
		"*::lock_contended",     "*::read_contended",
		"*::write_contended",    "parking_lot::*::lock_*slow",
		"g_mutex_lock*",         "*pthread_rwlock_*lock*",
		"ObjectMonitor::*nter*", "*.locks.ReentrantLock*.lock*"};
	const struct stack *stack = definitions_stack(definitions, id);

	for (uint32_t i = 0; i < MIN(stack->depth, SEARCHED_DEPTH); i++)
		for (size_t j = 0; j < G_N_ELEMENTS(slow_paths); j++)
			if (fnmatch(slow_paths[j],
				    definitions_frame(definitions, stack->frames[i])->function,
				    FNM_NOESCAPE) == 0)
				return true;
	return false;
}
