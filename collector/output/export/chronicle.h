/* The timeline as one list of items in order of time, for the formats that draw it. */
#pragma once

#include "output/export/export.h"
#include "output/export/item_sorter.h"

struct chronicle_thread {
	const char *name;
	uint32_t process, host, pid, tid;
	bool selected, exited;
	uint64_t start, end;
};

struct chronicle {
	struct export_job *job;
	GArray *threads; /* struct chronicle_thread, by index */
	/* Cores are numbered through all hosts. This has each host's first, and then the total. */
	GArray *first_cpus;
	struct item_sorter *items;
};

enum chronicle_option {
	CHRONICLE_ENDS = 1 << 0,  /* an ITEM_END for each region, task, hold and wait */
	CHRONICLE_CALLS = 1 << 1, /* ITEM_CALL */
};

/* Replays the job's window. Read the items with item_sorter_drain(). */
void chronicle_replay(struct chronicle *chronicle, struct export_job *job, unsigned options);
void chronicle_clear(struct chronicle *chronicle);

typedef struct chronicle Chronicle;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Chronicle, chronicle_clear)

static inline const struct chronicle_thread *chronicle_thread(const struct chronicle *chronicle,
							      uint32_t index)
{
	return &g_array_index(chronicle->threads, struct chronicle_thread, index);
}

uint32_t chronicle_host_count(const struct chronicle *chronicle);
const char *chronicle_host_name(const struct chronicle *chronicle, uint32_t host);
uint32_t chronicle_cpu_count(const struct chronicle *chronicle);
uint32_t chronicle_first_cpu(const struct chronicle *chronicle, uint32_t host);
/* The item's core among those of all hosts, or -1. */
int chronicle_cpu(const struct chronicle *chronicle, const struct item *item);
