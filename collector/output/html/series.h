/* Parallelism, counters and weft_value() over time, each in a fixed number of equal bins. */
#pragma once

#include "output/html/catalog.h"

struct series_set;

struct series_set *series_set_new(struct trace *trace, const struct timeline_filter *filter);
/* Both must observe the replay. */
struct timeline_observer series_set_observer(struct series_set *set);
struct timeline_observer series_set_parallelism_observer(struct series_set *set);
/* Adds them to the page's data, and frees them. */
void series_set_finish(struct series_set *set, const struct summary *summary, json_t *data);
