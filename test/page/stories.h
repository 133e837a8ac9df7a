/* Scripted runs for the page's tests, and the way from one to its page. */
#pragma once

#include "output/html/html.h"
#include "support/script.h"

#define US 1000ULL
#define MS 1000000ULL

#define HOSTILE_NAME "</script><img src=x onerror=alert(1)><!--\"'\\\n\033[31m{{script}}"

/*
 * 100 ms. "holder" has cache_lock from 10 to 60 ms; "waiter" waits for it from 20 to 61 ms, and
 * runs until 95 ms; "main" joins the waiter.
 */
struct script *story_of_one_lock(void);
/* 10 ms, in which every name is HOSTILE_NAME. */
struct script *story_of_hostile_names(void);
/*
 * 100 ms. "busy" is blocked for 10 us of every 40 us, but waits for big_lock from 50 to 51 ms.
 * "quiet" holds that, and sleeps for 1 us at 70 ms.
 */
struct script *story_of_many_waits(void);
/* 100 ms, with 3,000 short threads. */
struct script *story_of_many_threads(void);

#define SMALL_BUDGET                                                                               \
	((struct html_budget){.threads = 100,                                                      \
			      .segments = 200,                                                     \
			      .waits = 20,                                                         \
			      .holds = 20,                                                         \
			      .flame_nodes = 100,                                                  \
			      .stack_frames = 1000,                                                \
			      .text_bytes = 10000})

/* Writes the page to `path` in the scratch folder. */
void write_page(struct script *script, uint64_t end, struct html_budget budget, const char *path);
