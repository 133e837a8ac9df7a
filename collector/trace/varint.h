/* LEB128 numbers. Neither side checks bounds: buffers have slack, and callers check after. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum {
	VARINT_MAX_BYTES = 10
};

static inline uint8_t *varint_put(uint8_t *at, uint64_t number)
{
	while (G_UNLIKELY(number >= 0x80)) {
		*at++ = (uint8_t)(number | 0x80);
		number >>= 7;
	}
	*at++ = (uint8_t)number;
	return at;
}

static inline uint64_t varint_get(const uint8_t **at)
{
	uint64_t byte = *(*at)++;
	if (G_LIKELY(byte < 0x80))
		return byte;
	uint64_t number = byte & 0x7f;
	for (unsigned shift = 7; byte >= 0x80 && shift < 64; shift += 7) {
		byte = *(*at)++;
		number |= (byte & 0x7f) << shift;
	}
	return number;
}

/* Maps 0, -1, 1, -2 to 0, 1, 2, 3, so that a small difference of either sign is short. */
static inline uint64_t zigzag(uint64_t difference)
{
	return (difference << 1) ^ (0 - (difference >> 63));
}

static inline uint64_t unzigzag(uint64_t number)
{
	return (number >> 1) ^ (0 - (number & 1));
}
