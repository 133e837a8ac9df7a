#include "trace/renumbering.h"

#include "trace/definition_codec.h"
#include "trace/format.h"

void numbering_init(struct numbering *numbering, struct trace_writer *writer)
{
	*numbering = (struct numbering){
		.writer = writer,
		.by_digest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
}

void numbering_clear(struct numbering *numbering)
{
	g_clear_pointer(&numbering->by_digest, g_hash_table_unref);
}

void renumbering_clear(struct renumbering *renumbering)
{
	for (int kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
		g_clear_pointer(&renumbering->shared[kind], g_free);
}

static uint32_t share(struct numbering *numbering, enum definition_kind kind,
		      const void *definition)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();

	definition_encode(bytes, kind, 1, definition);
	g_autofree char *digest =
		g_compute_checksum_for_data(G_CHECKSUM_SHA1, bytes->data, bytes->len);
	uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(numbering->by_digest, digest));
	if (id == 0) {
		id = ++numbering->last[kind];
		g_hash_table_insert(numbering->by_digest, g_steal_pointer(&digest),
				    GUINT_TO_POINTER(id));
		trace_writer_define(numbering->writer, kind, id, definition);
	}
	return id;
}

static uint32_t share_stack(struct numbering *numbering, struct stack stack,
			    const struct renumbering *renumbering)
{
	uint32_t frames[TRACE_MAX_STACK_DEPTH];

	for (uint32_t i = 0; i < stack.depth; i++)
		frames[i] = renumber(renumbering, DEFINITION_FRAME, stack.frames[i]);
	stack.frames = frames;
	return share(numbering, DEFINITION_STACK, &stack);
}

static void add_shared(struct numbering *numbering, const struct definitions *definitions,
		       enum definition_kind kind, struct renumbering *renumbering)
{
	uint32_t limit = definitions_limit(definitions, kind);
	uint32_t *numbers = renumbering->shared[kind] = g_new0(uint32_t, limit);

	for (uint32_t id = 1; id < limit; id++) {
		const void *definition = definitions_find(definitions, kind, id);

		if (definition && kind == DEFINITION_STACK)
			numbers[id] = share_stack(numbering, *(const struct stack *)definition,
						  renumbering);
		else if (definition)
			numbers[id] = share(numbering, kind, definition);
	}
}

/* Those that damage took are defined too, as empty, so that the output is consistent. */
static void add_own(struct numbering *numbering, const struct definitions *definitions,
		    const uint32_t *hosts, struct renumbering *renumbering)
{
	renumbering->base[DEFINITION_PROCESS] = numbering->last[DEFINITION_PROCESS];
	renumbering->base[DEFINITION_OBJECT] = numbering->last[DEFINITION_OBJECT];
	for (uint32_t id = 1; id < definitions_limit(definitions, DEFINITION_PROCESS); id++) {
		struct process process = *definitions_process(definitions, id);

		process.host = hosts[process.host];
		process.parent = renumber(renumbering, DEFINITION_PROCESS, process.parent);
		trace_writer_define_process(numbering->writer,
					    ++numbering->last[DEFINITION_PROCESS], &process);
	}
	for (uint32_t id = 1; id < definitions_limit(definitions, DEFINITION_OBJECT); id++) {
		struct object object = *definitions_object(definitions, id);

		object.process = renumber(renumbering, DEFINITION_PROCESS, object.process);
		object.stack = renumber(renumbering, DEFINITION_STACK, object.stack);
		trace_writer_define_object(numbering->writer, ++numbering->last[DEFINITION_OBJECT],
					   &object);
	}
}

bool numbering_add(struct numbering *numbering, const struct definitions *definitions,
		   const uint32_t *hosts, struct renumbering *renumbering)
{
	add_shared(numbering, definitions, DEFINITION_STRING, renumbering);
	add_shared(numbering, definitions, DEFINITION_FRAME, renumbering);
	add_shared(numbering, definitions, DEFINITION_STACK, renumbering);
	add_own(numbering, definitions, hosts, renumbering);
	for (int kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
		if (numbering->last[kind] >= TRACE_MAX_DEFINITION_ID)
			return false;
	return true;
}
