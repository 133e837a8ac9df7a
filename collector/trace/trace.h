/* Reads a trace, trusting nothing in it. Definitions are loaded; events are streamed. */
#pragma once

#include "base/error.h"
#include "trace/definitions.h"
#include "trace/event.h"
#include "trace/format.h"
#include "trace/run.h"

struct trace;

/* Fails if nothing can be read. A cut or damaged file opens, and gains a warning in its run. */
struct trace *trace_open(const char *path, GError **error);
/* Takes over `fd`. `name` is for messages. */
struct trace *trace_open_fd(int fd, const char *name, GError **error);
void trace_close(struct trace *trace);

const char *trace_name(const struct trace *trace);
const struct run *trace_run(const struct trace *trace);
const struct definitions *trace_definitions(const struct trace *trace);
/* The times that it covers. The start is above 0 where only the latest was kept. */
uint64_t trace_start_time(const struct trace *trace);
uint64_t trace_end_time(const struct trace *trace);
uint64_t trace_event_count(const struct trace *trace);
/* An estimate from the index, which takes each block's events as evenly spread. */
uint64_t trace_events_before(const struct trace *trace, uint64_t time);
/* Whether any thread may have a THREAD_IGNORE. It reads no events. */
bool trace_ignores_threads(const struct trace *trace);
/*
 * The number of an equal stack, else a new number that definitions_stack() knows from now on; 0
 * beyond the limits. Pointers to earlier definitions stay valid.
 */
uint32_t trace_intern_stack(struct trace *trace, const struct stack *stack);
/* Damage in a block of events shows when a cursor meets it, so ask after reading. */
bool trace_is_complete(const struct trace *trace);
/* The first thing found wrong, as the warning in its run has it; NULL while it is complete. */
const char *trace_damage(const struct trace *trace);

/* Called as any cursor advances, with the share of its window that it has read. */
void trace_set_progress(struct trace *trace, void (*progress)(void *context, double done),
			void *context);

struct trace_cursor;

/*
 * Reads the events from `from` to `to` inclusive, using the index. First, stamped with the start of
 * the window and flagged CARRIED, come those that say what is open there: each live thread's start,
 * name, latest readings, switch, holds, regions, task and wait.
 *
 * Whatever the file holds, a cursor gives known kinds only, times that never decrease, cores below
 * TRACE_MAX_CPUS, and no event of a thread that has not started or has ended. Strings, stacks,
 * objects and processes are below definitions_limit(), and hosts are in the run. After a damaged
 * block, threads pass through PAUSE and RESUME.
 */
struct trace_cursor *trace_cursor_new(struct trace *trace, uint64_t from, uint64_t to);
/* NULL at the end. The event is valid until the next call. */
const struct event *trace_cursor_next(struct trace_cursor *cursor);
void trace_cursor_free(struct trace_cursor *cursor);
