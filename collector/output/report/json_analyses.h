/* The members of the JSON report that come from analyses, not from the tables. */
#pragma once

#include "analysis/analysis.h"
#include "output/report/json_sink.h"

/* The critical path, parallelism and work units. */
void json_add_path(struct sink *sink, const struct analysis *analysis, unsigned top);
/* Findings, deadlocks and lock-order inversions. */
void json_add_findings(struct sink *sink, const struct analysis *analysis, unsigned top);
json_t *json_deadlocks(const struct analysis *analysis, unsigned top);
