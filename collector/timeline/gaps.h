/* The clock that stands still while the recording is paused. Rates and predictions go by it. */
#pragma once

#include <glib.h>
#include <stdint.h>

GArray *gaps_new(void);
/* They come in order of time. */
void gaps_add(GArray *gaps, uint64_t begin, uint64_t end);
/* `time`, less what was not recorded before it. */
uint64_t gaps_recorded_time(const GArray *gaps, uint64_t time);
/* 0 if `end` is the earlier. */
uint64_t gaps_recorded_between(const GArray *gaps, uint64_t begin, uint64_t end);
