#include "output/export/perfetto_writer.h"

#include "base/text.h"

enum sequence_flag {
	SEQUENCE_STATE_CLEARED = 1,
	SEQUENCE_NEEDS_STATE = 2,
};

void perfetto_writer_init(struct perfetto_writer *writer, FILE *stream,
			  const struct definitions *definitions)
{
	*writer = (struct perfetto_writer){.stream = stream,
					   .definitions = definitions,
					   .buffer = g_byte_array_new(),
					   .frames = g_hash_table_new(NULL, NULL),
					   .stacks = g_hash_table_new(NULL, NULL)};
	for (size_t i = 0; i < PERFETTO_TABLE_COUNT; i++)
		writer->tables[i] = export_names_new();
}

void perfetto_writer_clear(struct perfetto_writer *writer)
{
	for (size_t i = 0; i < PERFETTO_TABLE_COUNT; i++)
		g_hash_table_unref(writer->tables[i]);
	g_hash_table_unref(writer->frames);
	g_hash_table_unref(writer->stacks);
	g_byte_array_unref(writer->buffer);
}

void perfetto_write(struct perfetto_writer *writer, Perfetto__Packet packet)
{
	packet.trusted_packet_sequence_id = 1;
	packet.sequence_flags = writer->started ? SEQUENCE_NEEDS_STATE : SEQUENCE_STATE_CLEARED;
	writer->started = true;
	Perfetto__Packet *pointer = &packet;
	Perfetto__Trace trace = {MESSAGE(perfetto__trace), .n_packet = 1, .packet = &pointer};
	protobuf_pack(writer->buffer, &trace.base);
	fwrite(writer->buffer->data, 1, writer->buffer->len, writer->stream);
}

static void write_interned(struct perfetto_writer *writer, Perfetto__InternedData *data)
{
	perfetto_write(writer,
		       (Perfetto__Packet){MESSAGE(perfetto__packet), .interned_data = data});
}

static void write_string(struct perfetto_writer *writer, enum perfetto_table table, uint64_t iid,
			 const char *text)
{
	/* Perfetto puts a slash before each part of a module's path. */
	g_autofree char *printable =
		text_printable(table == PERFETTO_MODULES && *text == '/' ? text + 1 : text);
	Perfetto__InternedString *string = &(Perfetto__InternedString){
		MESSAGE(perfetto__interned_string), .iid = iid, .text = printable};
	Perfetto__Mapping *mapping =
		&(Perfetto__Mapping){MESSAGE(perfetto__mapping), .iid = iid, .n_path_string_ids = 1,
				     .path_string_ids = &iid};
#define HOLDS(field, wanted) .n_##field = table == (wanted), .field = &string
	write_interned(writer,
		       &(Perfetto__InternedData){
			       MESSAGE(perfetto__interned_data),
			       HOLDS(event_categories, PERFETTO_CATEGORIES),
			       HOLDS(event_names, PERFETTO_EVENT_NAMES),
			       HOLDS(debug_annotation_names, PERFETTO_ANNOTATION_NAMES),
			       HOLDS(debug_annotation_string_values, PERFETTO_ANNOTATION_VALUES),
			       HOLDS(function_names, PERFETTO_FUNCTIONS),
			       HOLDS(mapping_paths, PERFETTO_MODULES),
			       HOLDS(source_paths, PERFETTO_FILES),
			       .n_mappings = table == PERFETTO_MODULES,
			       .mappings = &mapping,
		       });
#undef HOLDS
}

uint64_t perfetto_intern(struct perfetto_writer *writer, enum perfetto_table table,
			 const char *text)
{
	bool is_new;
	uint32_t iid = export_number(writer->tables[table], text, &is_new);
	if (is_new)
		write_string(writer, table, iid, text);
	return iid;
}

static uint64_t intern_frame(struct perfetto_writer *writer, uint32_t id)
{
	uint64_t iid = (uint64_t)id + 1;
	if (!g_hash_table_add(writer->frames, GUINT_TO_POINTER(id)))
		return iid;
	const struct frame *source = definitions_frame(writer->definitions, id);
	Perfetto__Frame *frame =
		&(Perfetto__Frame){MESSAGE(perfetto__frame), .iid = iid, .rel_pc = source->address};
	frame->function_name_id = perfetto_intern(writer, PERFETTO_FUNCTIONS, source->function);
	frame->mapping_id = perfetto_intern(writer, PERFETTO_MODULES, source->module);
	if (*source->file) {
		frame->has_source_path_iid = frame->has_line_number = true;
		frame->source_path_iid = perfetto_intern(writer, PERFETTO_FILES, source->file);
		frame->line_number = source->line;
	}
	write_interned(writer, &(Perfetto__InternedData){MESSAGE(perfetto__interned_data),
							 .n_frames = 1, .frames = &frame});
	return iid;
}

uint64_t perfetto_intern_stack(struct perfetto_writer *writer, uint32_t id)
{
	const struct stack *stack = definitions_stack(writer->definitions, id);
	if (stack->depth == 0)
		return 0;
	if (!g_hash_table_add(writer->stacks, GUINT_TO_POINTER(id)))
		return id;
	g_autofree uint64_t *outermost_first = g_new(uint64_t, stack->depth);
	for (uint32_t i = 0; i < stack->depth; i++)
		outermost_first[i] = intern_frame(writer, stack->frames[stack->depth - 1 - i]);
	Perfetto__Callstack *callstack =
		&(Perfetto__Callstack){MESSAGE(perfetto__callstack), .iid = id,
				       .n_frame_ids = stack->depth, .frame_ids = outermost_first};
	write_interned(writer,
		       &(Perfetto__InternedData){MESSAGE(perfetto__interned_data),
						 .n_callstacks = 1, .callstacks = &callstack});
	return id;
}
