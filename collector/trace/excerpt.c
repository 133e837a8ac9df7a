#include "trace/excerpt.h"

#include "trace/definition_codec.h"
#include "trace/event_codec.h"
#include "trace/key.h"
#include "trace/references.h"

#include <errno.h>

struct cut cut_at_time(const struct block_file *file, uint64_t time)
{
	struct cut cut = {.block = file->blocks->len, .time = time};

	/* No event before a block is later than its first_time, and none in it is earlier. */
	for (size_t i = file->blocks->len; i-- > 0;) {
		const struct block_header *header = &block_at(file->blocks, i)->header;

		if (header->kind != BLOCK_EVENTS)
			continue;
		cut = (struct cut){.block = i, .time = MAX(time, header->first_time)};
		if (header->first_time < time)
			break;
	}
	return cut;
}

static void copy_latest_run(struct block_file *out, const struct block_file *in)
{
	for (size_t i = in->blocks->len; i-- > 0;) {
		if (block_at(in->blocks, i)->header.kind == BLOCK_RUN) {
			block_file_copy(out, in->fd, block_at(in->blocks, i));
			return;
		}
	}
}

static void copy_events(struct block_file *out, const struct block_file *in, struct cut from)
{
	for (size_t i = from.block; i < in->blocks->len; i++) {
		const struct block *block = block_at(in->blocks, i);

		if (block_has_events(&block->header) && block->header.first_time >= from.time)
			block_file_copy(out, in->fd, block);
	}
}

/* Replays from the last key before block `end`, and tells how many events came before that. */
static bool replay_until(struct open_state *state, const struct block_file *in, size_t end,
			 uint64_t *ordinal)
{
	size_t first = end;

	while (first > 0 && block_at(in->blocks, --first)->header.kind != BLOCK_KEY)
		;
	for (size_t i = first; i < end; i++) {
		const struct block *block = block_at(in->blocks, i);

		if (!block_has_events(&block->header))
			continue;
		if (!key_apply(state, in->fd, block, NULL))
			return false;
		*ordinal = block->header.ordinal +
			   (block->header.kind == BLOCK_EVENTS ? block->header.count : 0);
	}
	return true;
}

/* Applies the block's events before `time` to the state, and encodes the others. */
static bool divide(struct open_state *state, struct event_encoder *kept, int fd,
		   const struct block *block, uint64_t *ordinal)
{
	uint8_t *payload = block_read(fd, block, NULL);
	if (!payload)
		return false;

	struct event_decoder decoder = {0};
	struct event event;
	event_decoder_start(&decoder, &block->header, payload);
	while (event_decoder_next(&decoder, &event)) {
		if (event.time >= kept->first_time) {
			event_encoder_append(kept, &event);
		} else {
			open_state_apply(state, &event);
			++*ordinal;
		}
	}
	event_decoder_clear(&decoder);
	return true;
}

static bool write_beginning(struct block_file *out, const struct block_file *in, struct cut cut)
{
	const struct block *block =
		cut.block < in->blocks->len ? block_at(in->blocks, cut.block) : NULL;
	struct open_state *state = open_state_new();
	struct block_header key = {0}, events = {.kind = BLOCK_EVENTS};
	struct event_encoder kept;

	event_encoder_init(&kept, cut.time);
	bool sound = replay_until(state, in, cut.block, &key.ordinal) &&
		     (!block || divide(state, &kept, in->fd, block, &key.ordinal));
	g_autofree uint8_t *key_payload = key_encode(state, cut.time, false, &key);
	g_autofree uint8_t *payload = event_encoder_take(&kept, &events);
	event_encoder_clear(&kept);
	open_state_free(state);
	if (!sound || !key_payload)
		return false;

	events.ordinal = key.ordinal;
	events.flags = block ? block->header.flags : 0;
	events.last_time = MAX(events.last_time, block ? block->header.last_time : 0);
	block_file_add(out, key, key_payload);
	block_file_add(out, events, payload);
	return true;
}

static void flush_definitions(struct block_file *out, GByteArray *bytes)
{
	block_file_add(out,
		       (struct block_header){.kind = BLOCK_DEFINITIONS, .raw_size = bytes->len},
		       bytes->data);
	g_byte_array_set_size(bytes, 0);
}

/* Two passes: the first counts how often each number is defined, and the second writes its last. */
static void write_latest_definitions(struct block_file *out, const struct block_file *in)
{
	g_autoptr(GArray) to_come = g_array_new(FALSE, TRUE, sizeof(uint32_t));
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct definition_record record;

	for (size_t step = 0; step < 2 * (size_t)in->blocks->len; step++) {
		const struct block *block = block_at(in->blocks, step % in->blocks->len);
		if (block->header.kind != BLOCK_DEFINITIONS)
			continue;
		g_autofree uint8_t *payload = block_read(in->fd, block, NULL);
		if (!payload) {
			out->failure = EIO;
			return;
		}
		const uint8_t *end = payload + block->header.raw_size;
		for (const uint8_t *at = payload, *start = at;
		     at < end && definition_record_next(&at, end, &record); start = at) {
			guint place = record.id * DEFINITION_KIND_COUNT + (guint)record.kind;
			if (place >= to_come->len)
				g_array_set_size(to_come, place + 1);
			if (step < in->blocks->len)
				g_array_index(to_come, uint32_t, place)++;
			else if (--g_array_index(to_come, uint32_t, place) == 0)
				g_byte_array_append(bytes, start, (guint)(at - start));
		}
		if (bytes->len >= TRACE_BLOCK_BYTES)
			flush_definitions(out, bytes);
	}
	flush_definitions(out, bytes);
}

void excerpt_write(struct block_file *out, const struct block_file *in, struct cut cut,
		   bool compacts)
{
	copy_latest_run(out, in);
	if (compacts)
		write_latest_definitions(out, in);
	for (size_t i = 0; !compacts && i < in->blocks->len; i++)
		if (block_at(in->blocks, i)->header.kind == BLOCK_DEFINITIONS)
			block_file_copy(out, in->fd, block_at(in->blocks, i));
	if (!write_beginning(out, in, cut) && !out->failure)
		out->failure = EIO;
	copy_events(out, in, (struct cut){cut.block + 1, cut.time});
}

/* Each number is a definition's, times DEFINITION_KIND_COUNT, plus its kind. */
struct needs {
	GHashTable *seen;
	GQueue unwritten;
};

static void need(void *context, enum definition_kind kind, uint32_t id)
{
	struct needs *needs = context;
	void *number = GSIZE_TO_POINTER((size_t)id * DEFINITION_KIND_COUNT + kind);

	if (g_hash_table_add(needs->seen, number))
		g_queue_push_tail(&needs->unwritten, number);
}

/* Returns the highest number among them. */
static uint32_t write_needed(struct block_file *out, const struct block_file *in,
			     const struct definitions *definitions)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct needs needs = {.seen = seen};
	uint32_t highest = 0;

	blocks_visit_references(in->fd, in->blocks, need, &needs);
	while (!g_queue_is_empty(&needs.unwritten)) {
		size_t number = GPOINTER_TO_SIZE(g_queue_pop_head(&needs.unwritten));
		enum definition_kind kind = number % DEFINITION_KIND_COUNT;
		uint32_t id = (uint32_t)(number / DEFINITION_KIND_COUNT);
		const void *definition = definitions_find(definitions, kind, id);

		if (definition) {
			definition_encode(bytes, kind, id, definition);
			definition_visit_references(definitions, kind, id, need, &needs);
			highest = MAX(highest, id);
		}
		if (bytes->len >= TRACE_BLOCK_BYTES || g_queue_is_empty(&needs.unwritten))
			flush_definitions(out, bytes);
	}
	return highest;
}

void excerpt_write_pruned(struct block_file *out, const struct block_file *in)
{
	struct definitions *definitions = definitions_new(TRACE_MAX_DEFINITION_ID, TRACE_MAX_HOSTS);

	for (size_t i = 0; i < in->blocks->len; i++) {
		const struct block *block = block_at(in->blocks, i);

		if (block->header.kind != BLOCK_DEFINITIONS)
			continue;
		g_autofree uint8_t *payload = block_read(in->fd, block, NULL);
		if (!payload || !definitions_decode(definitions, payload, block->header.raw_size))
			out->failure = EIO;
	}
	copy_latest_run(out, in);
	uint32_t highest = write_needed(out, in, definitions);
	copy_events(out, in, (struct cut){0});
	if (highest >= definition_id_bound(out->size))
		out->failure = ERANGE;
	definitions_free(definitions);
}
