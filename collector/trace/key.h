/* A key block is an open state, stored as the events that restate it. */
#pragma once

#include "trace/block.h"
#include "trace/open_state.h"

/* Returns the payload, to be freed, or NULL if it is too big for a block. */
uint8_t *key_encode(const struct open_state *state, uint64_t time, bool all_paused,
		    struct block_header *header);
/* Applies a key block, or a whole block of events, to `state`. False if it is damaged. */
bool key_apply(struct open_state *state, int fd, const struct block *block, bool *intact);
