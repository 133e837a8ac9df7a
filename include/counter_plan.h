/*
 * The event set, resolved: what each thread opens with perf_event_open.
 *
 * A reading is one flat array. Each group adds its time enabled, its time running, and then one
 * value for each of its events, so two readings subtract with no knowledge of what is in them.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

enum {
	COUNTER_MAX_EVENTS = 32,
	COUNTER_GROUP_TIMES = 2,
	COUNTER_MAX_VALUES = COUNTER_MAX_EVENTS * (1 + COUNTER_GROUP_TIMES),
};

struct counter_event {
	uint64_t config, config1, config2;
	uint32_t type;
	uint8_t group_size; /* on a group's first event, its number of events; 0 on the others */
	uint8_t exclude_user, exclude_kernel;
};

struct counter_plan {
	uint32_t event_count;
	struct counter_event events[COUNTER_MAX_EVENTS];
};

static inline struct perf_event_attr counter_event_attr(const struct counter_event *event)
{
	return (struct perf_event_attr){
		.type = event->type,
		.size = PERF_ATTR_SIZE_VER5,
		.config = event->config,
		.config1 = event->config1,
		.config2 = event->config2,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_user = event->exclude_user != 0,
		.exclude_kernel = event->exclude_kernel != 0,
		.exclude_hv = event->exclude_kernel != 0,
	};
}
