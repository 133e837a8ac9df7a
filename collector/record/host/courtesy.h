/*
 * The kernel may wake one of the program's threads on the core that the collector is using, and
 * that thread would wait out the round. So a round offers its core every few microseconds, as
 * far as the rings can afford the delay.
 */
#pragma once

#include <stdint.h>

/* Lasts for one round. All zero, it makes no offer. */
struct courtesy {
	uint64_t patience_ns; /* how much longer it may be without its core */
	unsigned cores;       /* that the program may use */
	unsigned steps;
	const _Atomic uint32_t *doorbell;
	uint32_t answered; /* its value when the round began */
};

enum {
	COURTESY_STEPS = 48,
};

/* For a round that takes in what the rings have gathered over `gathered_ns`. */
struct courtesy courtesy_begin(unsigned cores, uint64_t gathered_ns,
			       const _Atomic uint32_t *doorbell, uint32_t answered);
void courtesy_offer_core(struct courtesy *courtesy);

/* A step is about a tenth of a microsecond of work. */
static inline void courtesy_step(struct courtesy *courtesy)
{
	if (courtesy->patience_ns && ++courtesy->steps % COURTESY_STEPS == 0)
		courtesy_offer_core(courtesy);
}
