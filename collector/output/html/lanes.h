/* Sorts what the replay tells into the timeline's tracks. */
#pragma once

#include "analysis/analysis.h"
#include "output/html/catalog.h"

struct lanes;

struct lanes *lanes_new(struct trace *trace, const struct html_budget *budget);
struct timeline_observer lanes_observer(struct lanes *lanes);
void lanes_add_threads(const struct lanes *lanes, const struct summary *summary,
		       struct catalog *catalog, json_t *data);
/* Adds the tracks to the page's data, and frees it. */
void lanes_finish(struct lanes *lanes, const struct analysis *analysis, struct catalog *catalog,
		  json_t *data);
