/* Definitions as bytes. Each record has a length, so new kinds and fields can be stepped over. */
#pragma once

#include "trace/definitions.h"

#include <glib.h>

/* `definition` is the string itself, or the struct of that kind. It is cut to the limits. */
void definition_encode(GByteArray *bytes, enum definition_kind kind, uint32_t id,
		       const void *definition);

struct definition_record {
	uint64_t kind;
	uint32_t id;
	const uint8_t *fields;
	size_t length;
};

/* Steps over one record of a payload from block_read(). False if it is malformed. */
bool definition_record_next(const uint8_t **at, const uint8_t *end,
			    struct definition_record *found);

/* Readers size tables by the highest number, so a small file may not claim a huge one. */
uint32_t definition_id_bound(uint64_t file_size);

/* Numbers must be below `id_bound`, and hosts below `host_count`. */
struct definitions *definitions_new(uint32_t id_bound, uint32_t host_count);
void definitions_free(struct definitions *definitions);
/* Adds a payload from block_read(). False if some of it is malformed or beyond a limit. */
bool definitions_decode(struct definitions *definitions, const uint8_t *payload, size_t size);
/* The definition as definition_encode() takes it, or NULL if there is none. */
const void *definitions_find(const struct definitions *definitions, enum definition_kind kind,
			     uint32_t id);
uint32_t definitions_intern_stack(struct definitions *definitions, const struct stack *stack);
/* Raises the limit over a number whose definition was lost. False if it is out of bounds. */
bool definitions_allow(struct definitions *definitions, enum definition_kind kind, uint32_t id);
