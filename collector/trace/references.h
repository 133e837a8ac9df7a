/* Finds the definitions that events, and other definitions, refer to. */
#pragma once

#include "trace/block.h"
#include "trace/definitions.h"
#include "trace/event.h"

/* It is never told of number 0. */
typedef void reference_visitor(void *context, enum definition_kind kind, uint32_t id);

/* The kind of definition that such a reference names, or DEFINITION_KIND_COUNT. */
static inline enum definition_kind referred_kind(enum event_reference reference)
{
	return reference == REFERS_OBJECT    ? DEFINITION_OBJECT
	       : reference == REFERS_STRING  ? DEFINITION_STRING
	       : reference == REFERS_PROCESS ? DEFINITION_PROCESS
					     : DEFINITION_KIND_COUNT;
}

void event_visit_references(const struct event *event, reference_visitor *visit, void *context);
/* Those of the events and keys in the sound blocks. */
void blocks_visit_references(int fd, const GArray *blocks, reference_visitor *visit, void *context);
void definition_visit_references(const struct definitions *definitions, enum definition_kind kind,
				 uint32_t id, reference_visitor *visit, void *context);
