/* The recorder's parts: recorder.c puts them together, and rounds.c runs them. None knows of it. */
#pragma once

#include "record/control/control_server.h"
#include "record/control/triggers.h"
#include "record/recorder_options.h"
#include "record/sources/looks.h"
#include "record/sources/translate.h"

struct recorder {
	const struct settings *settings;
	struct recorder_options options;
	char *path, *trouble;
	uint64_t throttled_at_start, busy_at_start;
	uint64_t next_adoption;

	struct sink sink;
	struct session session;
	struct process_table *processes;
	struct watch_table *watches;
	struct slot_table *slots;
	struct translator translator;
	struct poller *poller;
	struct looks *looks;
	struct triggers triggers;
	struct kernel_streams *kernel; /* NULL without perf_event_open */
	struct schedule *schedule;
	struct control_server *control;

	uint64_t sleep_ns;
	uint64_t holders_sought_in; /* a round */
	bool is_behind;
	uint32_t doorbell;
	uint64_t drained_at;
	uint64_t called_at; /* when it last rang */
};
