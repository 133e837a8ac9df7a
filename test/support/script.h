/*
 * Scripted traces, where the right answer is exact. Write each thread's story in turn: events are
 * sorted by time at the end, and those of one time keep the order in which they were written.
 *
 *	struct script *s = script_new();
 *	struct actor *a = script_thread(s, 0, "main", NULL), *b = script_thread(s, 0, "worker", a);
 *	script_hold(a, 10, 50, "cache_lock", "rebuild cache.c:88 < main");
 *	script_lock_wait(b, 20, 55, "cache_lock", "lookup < worker");
 *	script_release(b, 60, "cache_lock", NULL);
 *	struct trace *trace = script_open(s, 100);
 *
 * Objects are given by name, and take their kind from the first call made on them. A stack is its
 * frames, innermost first, between " < "; a frame is "function" or "function file:line". A stack
 * that starts with '@' is STACK_SITE_ONLY. NULL is no object, or no stack.
 *
 * A test is a process of its own, so nothing here needs freeing.
 */
#pragma once

#include "trace/trace.h"

#include <stddef.h>

struct script;

struct actor {
	struct script *script;
	uint32_t id; /* from 1, in the order made */
	uint32_t tid, process;
	struct event *start; /* its THREAD_START, for the caller to adjust */
	int cpu;             /* where it runs: id - 1 modulo the host's cores, unless changed */
};

/* One host with 4 cores, switch records and samples; the default groups; no counters. */
struct script *script_new(void);
/* Both may be changed. Without has_switches, no SWITCH event is written. */
struct run *script_run(struct script *script);
struct run_host *script_host(struct script *script);
/* Adds a counter in a group of its own: a reading has its time enabled, time running and value. */
void script_counter(struct script *script, const char *name);

/* These give the same number for the same text. */
uint32_t script_string(struct script *script, const char *text);
uint32_t script_stack(struct script *script, const char *stack);
uint32_t script_object(struct script *script, const char *name, enum object_kind kind);
/* Always a new object, NAMED_BY_SITE. From here on, `name` means this one. */
uint32_t script_another_object(struct script *script, const char *name, enum object_kind kind);

/* Starts a thread in its creator's process, names it and puts it on its core. */
struct actor *script_thread(struct script *script, uint64_t time, const char *name,
			    const struct actor *creator);
/* The same in a new process, as fork does. */
struct actor *script_process(struct script *script, uint64_t time, const char *name,
			     const struct actor *creator);
void script_exit(struct actor *actor, uint64_t time);

/* Any event. This and those below return it (or the first of several) for the caller to adjust. */
struct event *script_event(struct actor *actor, uint64_t time, enum event_kind kind);
/* script_values(a, 100, EVENT_USAGE, cpu_ns, run_queue_ns, voluntary, involuntary) */
#define script_values(actor, time, kind, ...)                                                      \
	script_value_array(actor, time, kind, (const uint64_t[]){__VA_ARGS__},                     \
			   sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
struct event *script_value_array(struct actor *actor, uint64_t time, enum event_kind kind,
				 const uint64_t *values, size_t count);
/* An event that names a string: REGION_BEGIN, MARK, VALUE, TASK_BEGIN, THREAD_NAME. */
struct event *script_named(struct actor *actor, uint64_t time, enum event_kind kind,
			   const char *name, int64_t value);
/* An event about a call: ACQUIRE, RELEASE, WAIT_BEGIN, WAIT_END, CALL, COUNT. */
struct event *script_call_event(struct actor *actor, uint64_t time, enum event_kind kind,
				enum call call, const char *object, const char *stack);

/* Off its core from `begin` to `end`. An `end` of SCRIPT_NEVER leaves this and any wait open. */
#define SCRIPT_NEVER UINT64_MAX
void script_blocked(struct actor *actor, uint64_t begin, uint64_t end);
void script_preempted(struct actor *actor, uint64_t begin, uint64_t end);

/* A signal, post, wake, init and so on. */
struct event *script_call(struct actor *actor, uint64_t time, enum call call, const char *object,
			  const char *stack);
/* Blocked in any call. Returns the WAIT_BEGIN, and the WAIT_END if `ending` is not NULL. */
struct event *script_wait_ending(struct actor *actor, uint64_t begin, uint64_t end, enum call call,
				 const char *object, const char *stack, struct event **ending);
struct event *script_wait(struct actor *actor, uint64_t begin, uint64_t end, enum call call,
			  const char *object, const char *stack);
void script_sleep(struct actor *actor, uint64_t begin, uint64_t end, const char *stack);
/* Write the other's script_exit() first. */
void script_join(struct actor *actor, uint64_t begin, uint64_t end, const struct actor *other);

/* These use pthread_mutex_lock and unlock; for other locks, see script_call_event(). */
struct event *script_acquire(struct actor *actor, uint64_t time, const char *lock,
			     const char *stack);
struct event *script_release(struct actor *actor, uint64_t time, const char *lock,
			     const char *stack);
struct event *script_hold(struct actor *actor, uint64_t begin, uint64_t end, const char *lock,
			  const char *stack);
/* Blocked until `end`, when it acquires the lock. */
struct event *script_lock_wait(struct actor *actor, uint64_t begin, uint64_t end, const char *lock,
			       const char *stack);
/* Releases the mutex at `begin`, is blocked, and has the mutex again at `end`. */
struct event *script_condition_wait(struct actor *actor, uint64_t begin, uint64_t end,
				    const char *condition, const char *mutex, const char *stack);

void script_region(struct actor *actor, uint64_t begin, uint64_t end, const char *name);
void script_task(struct actor *actor, uint64_t begin, uint64_t end, int64_t id, const char *name);
void script_task_depends(struct actor *actor, uint64_t time, int64_t id, int64_t earlier);
/* One sample every `period`, the first at begin + period and the last no later than `end`. */
void script_samples(struct actor *actor, uint64_t begin, uint64_t end, uint64_t period,
		    const char *stack);
/* Recording is paused from `begin` to `end`. */
void script_gap(struct script *script, uint64_t begin, uint64_t end);

/* Writes the trace, which ends at `end`, to `path` in the scratch folder. */
void script_write(struct script *script, uint64_t end, const char *path);
/* Writes it to script.weft and opens it. */
struct trace *script_open(struct script *script, uint64_t end);
