/* Scripted runs that the tests of predictions and of findings share. Times are in milliseconds. */
#pragma once

#include "analysis/whatif/predictor.h"
#include "support/harness.h"
#include "support/script.h"

#include <criterion/criterion.h>

#define MS(ms) ((uint64_t)((ms)*1000000.0))

struct story {
	struct script *script;
	struct actor *main, *a, *b;
};

/* A main thread that starts two workers at time 0. */
struct story story_begin(unsigned cores);
/* The workers exit at these times, main joins them, and t.weft is written. */
void story_end(struct story *story, double a_end, double b_end);
/* One sample for each period of the recording. */
void story_samples(struct actor *actor, double begin, double end, const char *stack);

/* a and b each hold `lock` five times for 10 ms, in turn, and do nothing else: 100 ms. */
void story_saturated(struct story *story, const char *lock);
/* a makes 20 items in `make_ms` each; b uses them in `use_ms` each. The queue has no bound. */
void story_queue(struct story *story, double make_ms, double use_ms);
/* Ten rounds at the barrier `round_end`, for which a works 30 ms and b 10 ms. */
void story_uneven_barrier(struct story *story);

/* What the predictor itself says of t.weft. */
struct prediction story_predict(const struct change *change, struct predictor_options options);

json_t *whatif(const char *flags);
bool has_warning(json_t *answer, const char *part);

#define assert_speedup(flags, expected)                                                            \
	do {                                                                                       \
		double got = json_number_at(whatif(flags), "predicted_speedup");                   \
		cr_assert_float_eq(got, expected, 0.002, "%s: %g, not %g", flags, got,             \
				   (double)(expected));                                            \
	} while (0)
