#include "trace/excerpt.h"

#include "trace/event_codec.h"
#include "trace/key.h"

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

static void copy_descriptions(struct block_file *out, const struct block_file *in)
{
	const struct block *run = NULL;

	for (size_t i = 0; i < in->blocks->len; i++)
		if (block_at(in->blocks, i)->header.kind == BLOCK_RUN)
			run = block_at(in->blocks, i);
	if (run)
		block_file_copy(out, in->fd, run);
	for (size_t i = 0; i < in->blocks->len; i++)
		if (block_at(in->blocks, i)->header.kind == BLOCK_DEFINITIONS)
			block_file_copy(out, in->fd, block_at(in->blocks, i));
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

void excerpt_write(struct block_file *out, const struct block_file *in, struct cut cut)
{
	copy_descriptions(out, in);
	if (!write_beginning(out, in, cut) && !out->failure)
		out->failure = EIO;
	for (size_t i = cut.block + 1; i < in->blocks->len; i++)
		if (block_has_events(&block_at(in->blocks, i)->header))
			block_file_copy(out, in->fd, block_at(in->blocks, i));
}
