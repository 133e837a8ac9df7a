#include "trace/key.h"

#include "trace/event_codec.h"

uint8_t *key_encode(const struct open_state *state, uint64_t time, bool all_paused,
		    struct block_header *header)
{
	g_autoptr(GArray) events = event_array_new();
	struct event_encoder encoder;

	open_state_restate(state, time, all_paused, events);
	event_encoder_init(&encoder, time);
	for (size_t i = 0; i < events->len; i++)
		event_encoder_append(&encoder, event_at(events, i));
	uint8_t *payload = event_encoder_take(&encoder, header);
	event_encoder_clear(&encoder);

	header->kind = BLOCK_KEY;
	header->flags = state->has_ignored ? BLOCK_IGNORES_THREADS : 0;
	if (header->raw_size > TRACE_MAX_BLOCK_BYTES)
		g_clear_pointer(&payload, g_free);
	return payload;
}

bool key_apply(struct open_state *state, int fd, const struct block *block, bool *intact)
{
	uint8_t *payload = block_read(fd, block, intact);
	if (!payload)
		return false;

	struct event_decoder decoder = {0};
	struct event event;
	event_decoder_start(&decoder, &block->header, payload);
	while (event_decoder_next(&decoder, &event))
		open_state_apply(state, &event);
	bool sound = event_decoder_was_sound(&decoder);
	event_decoder_clear(&decoder);
	return sound;
}
