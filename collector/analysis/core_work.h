/* Sums work and overhead for each core, on behalf of work_units.c. */
#pragma once

#include "analysis/work_units.h"

struct core_table;

struct core_table *core_table_new(const struct run *run);
struct core_work *core_table_at(struct core_table *table, uint32_t host, int cpu);
void core_table_add_unit(struct core_table *table, uint32_t host, const struct work_unit *unit);
/* Frees the table. */
struct work_summary *core_table_finish(struct core_table *table, uint64_t recorded_ns);
