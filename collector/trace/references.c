#include "trace/references.h"

#include "trace/event_codec.h"

static void visit_one(reference_visitor *visit, void *context, enum definition_kind kind,
		      uint32_t id)
{
	if (id && kind != DEFINITION_KIND_COUNT)
		visit(context, kind, id);
}

void event_visit_references(const struct event *event, reference_visitor *visit, void *context)
{
	const struct event_kind_info *info = event_kind_info(event->kind);

	visit_one(visit, context, DEFINITION_STACK, event->stack);
	visit_one(visit, context, referred_kind(info->object), event->object);
	visit_one(visit, context, referred_kind(info->other), event->other);
}

void blocks_visit_references(int fd, const GArray *blocks, reference_visitor *visit, void *context)
{
	struct event_decoder decoder = {0};
	struct event event;

	for (size_t i = 0; i < blocks->len; i++) {
		const struct block *block = block_at(blocks, i);
		uint8_t *payload =
			block_has_events(&block->header) ? block_read(fd, block, NULL) : NULL;

		if (!payload)
			continue;
		event_decoder_start(&decoder, &block->header, payload);
		while (event_decoder_next(&decoder, &event))
			event_visit_references(&event, visit, context);
	}
	event_decoder_clear(&decoder);
}

void definition_visit_references(const struct definitions *definitions, enum definition_kind kind,
				 uint32_t id, reference_visitor *visit, void *context)
{
	if (kind == DEFINITION_STACK) {
		const struct stack *stack = definitions_stack(definitions, id);

		for (uint32_t i = 0; i < stack->depth; i++)
			visit_one(visit, context, DEFINITION_FRAME, stack->frames[i]);
	} else if (kind == DEFINITION_OBJECT) {
		const struct object *object = definitions_object(definitions, id);

		visit_one(visit, context, DEFINITION_PROCESS, object->process);
		visit_one(visit, context, DEFINITION_STACK, object->stack);
	} else if (kind == DEFINITION_PROCESS) {
		visit_one(visit, context, DEFINITION_PROCESS,
			  definitions_process(definitions, id)->parent);
	}
}
