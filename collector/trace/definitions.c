#include "trace/definition_codec.h"

const char *definitions_string(const struct definitions *definitions, uint32_t id)
{
	return definitions_find(definitions, DEFINITION_STRING, id) ?: "";
}

const struct frame *definitions_frame(const struct definitions *definitions, uint32_t id)
{
	static const struct frame empty = {.function = "", .file = "", .module = ""};

	return definitions_find(definitions, DEFINITION_FRAME, id) ?: &empty;
}

const struct stack *definitions_stack(const struct definitions *definitions, uint32_t id)
{
	static const uint32_t no_frames[1];
	static const struct stack empty = {.frames = no_frames};

	return definitions_find(definitions, DEFINITION_STACK, id) ?: &empty;
}

const struct object *definitions_object(const struct definitions *definitions, uint32_t id)
{
	static const struct object empty = {.name = ""};

	return definitions_find(definitions, DEFINITION_OBJECT, id) ?: &empty;
}

const struct process *definitions_process(const struct definitions *definitions, uint32_t id)
{
	static const struct process empty = {.name = ""};

	return definitions_find(definitions, DEFINITION_PROCESS, id) ?: &empty;
}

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
