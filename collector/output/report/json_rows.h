/* One row of each table in JSON. All but the first are json_row_makers. */
#pragma once

#include "output/report/json_values.h"

json_t *json_activity(const struct summary *summary, const struct activity *activity);

json_t *json_thread_row(const struct summary *summary, const void *row, unsigned top);
json_t *json_pool_row(const struct summary *summary, const void *row, unsigned top);
json_t *json_cpu_row(const struct summary *summary, const void *row, unsigned top);
json_t *json_lock_row(const struct summary *summary, const void *row, unsigned top);
json_t *json_wait_row(const struct summary *summary, const void *row, unsigned top);
json_t *json_single_wait(const struct summary *summary, const void *row, unsigned top);
json_t *json_region_row(const struct summary *summary, const void *row, unsigned top);
json_t *json_openmp_row(const struct summary *summary, const void *row, unsigned top);
json_t *json_value_row(const struct summary *summary, const void *row, unsigned top);
json_t *json_mark_row(const struct summary *summary, const void *row, unsigned top);
json_t *json_function_row(const struct summary *summary, const void *row, unsigned top);
json_t *json_allocation_row(const struct summary *summary, const void *row, unsigned top);
