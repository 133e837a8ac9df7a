/*
 * The code that reads what it cannot trust. `make fuzz` gives these to libFuzzer, and the suite in
 * this folder gives them seeded mutations. A target aborts when a promise is broken.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

struct fuzz_target {
	const char *name;
	void (*run)(const uint8_t *data, size_t size);
	/* Adds good inputs to start from, as GBytes. It is called in the checkout's top folder. */
	void (*add_seeds)(GPtrArray *seeds);
};

extern const struct fuzz_target fuzz_trace, fuzz_events, fuzz_ring, fuzz_settings;

#define FUZZ_TARGETS &fuzz_trace, &fuzz_events, &fuzz_ring, &fuzz_settings
