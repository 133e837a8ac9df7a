/*
 * What a thread shares with the collector so that it need not log every call: its budget, the
 * locks that it holds unlogged, and a run of yields that may not be over.
 */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

enum {
	/* What a record costs the program and the collector together, and how much CPU time pays
	 * for it: calls that did not wait are logged while that takes under 0.8%. */
	RECORD_COST_NS = 100,
	RECORD_PRICE_NS = RECORD_COST_NS * 125,
	HELD_MAX = 16,
	/* In a hold's stamp, above the call. */
	HOLD_FROM_PAUSE = 1 << 8,
	HOLD_SERIAL_SHIFT = 9,
};

/* In a hold's lock: the collector has announced it, so its release is to be logged. */
#define HOLD_ANNOUNCED UINT64_C(1)

/* A hold whose acquisition was counted. */
struct counted_hold {
	_Atomic uint64_t lock; /* 0 above the innermost */
	_Atomic uint64_t site;
	_Atomic uint64_t stamp; /* a serial number, HOLD_FROM_PAUSE, and the call */
};

struct shared_counting {
	/* The collector's: ticks that the thread has earned for logging, and when it said so. */
	alignas(64) _Atomic uint64_t earned, earned_at;
	_Atomic uint32_t review_due; /* sends the thread's next call off the counting path */

	/* When the latest of a run of yields returned. Who takes it to 0 logs the run's end. */
	_Atomic uint64_t yield_end;
	_Atomic uint64_t repeated_yields; /* all that were not the first of their run */

	struct counted_hold holds[HELD_MAX];
};
