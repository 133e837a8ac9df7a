/* What the files that turn a timeline into a model share. */
#pragma once

#include "analysis/whatif/model.h"

enum stretch_kind {
	STRETCH_WORK,
	STRETCH_BLOCKED,  /* asleep, in I/O or unexplained */
	STRETCH_OVERHEAD, /* running inside a wait for another thread */
	STRETCH_WAITING,  /* blocked in one */
	STRETCH_KIND_COUNT
};

#define STRETCH_LENGTH_MASK (UINT64_MAX >> 2)

/* A span, packed. Spans and steps arrive out of step, so they are matched at the end. */
struct stretch {
	uint64_t begin;
	uint64_t length : 62, kind : 2;
};

struct held_lock {
	uint64_t since;
	uint32_t object, stack, depth;
	uint8_t flags;
	bool pending; /* not a step yet: it will be none if nobody else ever shows interest */
	bool timed;   /* its length stands for the holds that were only counted */
};

enum {
	HELD_LOCKS_TRACKED = 32,
	WAKE_SAMPLES_KEPT = 4096,
};

struct thread_draft {
	struct model_thread *model; /* valid during one call of the observer */
	GArray *stretches;
	struct held_lock *held;
	uint32_t held_count, pending_count;
	uint32_t signals;              /* on its own channel */
	uint32_t last_lock;            /* the object that it last took */
	uint32_t failed_try;           /* the object that it last failed to take */
	bool just_failed;              /* and has not slept since */
	uint32_t polls_from, polls_to; /* the steps that are its latest sleeps after such tries */
	uint32_t waiting_on;           /* a channel */
	uint32_t arrival;              /* its number at the barrier where it waits */
	uint32_t region_depth;         /* how many are open */
	uint32_t marked_depth;         /* that of the outermost one that was asked for, or 0 */
	uint32_t yield_stack;
	uint64_t yield_begin, yield_end; /* of its latest */
	int64_t task;
	bool in_task, waiting, ended, joined;
	bool stuck; /* it did not end by itself */
};

struct channel_draft {
	GArray *signal_times; /* of a condition, futex or once; or NULL */
	uint64_t waiting_since;
	uint64_t logged, counted, restated; /* acquisitions; `restated` are in both */
	uint64_t timed_count, timed_ns;
	int64_t balance; /* of a semaphore: units taken, less those given */
	uint32_t waiters, owner, mutex;
	uint32_t count;             /* of releases, or of arrivals at a barrier */
	uint32_t parties, departed; /* of a barrier */
};

struct object_use {
	uint32_t channel;
	uint32_t user; /* 1 + the index of the only thread so far; or MANY_USERS */
};

#define MANY_USERS UINT32_MAX

struct builder {
	struct model *model;
	struct model_options options;
	GArray *threads;  /* struct thread_draft, beside the model's */
	GArray *channels; /* struct channel_draft, likewise */
	struct object_use *objects;
	uint32_t object_limit;
	GHashTable *thread_of_id; /* to 1 + index */
	GHashTable *tasks;
	size_t bytes, waits;
	uint64_t now;
	uint32_t active;  /* threads alive and in no wait */
	uint32_t queued;  /* of the others, those that wait for a lock */
	uint32_t barrier; /* the channel of the latest that was waited at */
	uint32_t wake_samples[WAKE_SAMPLES_KEPT];
	size_t wake_count;
	uint64_t *cpu_ns; /* by core */
	bool set_affinity, has_yield_loops;
};

static inline struct channel_draft *builder_channel(const struct builder *builder, size_t index)
{
	return &g_array_index(builder->channels, struct channel_draft, index);
}

static inline struct thread_draft *builder_thread(const struct builder *builder, size_t index)
{
	struct thread_draft *thread = &g_array_index(builder->threads, struct thread_draft, index);
	thread->model = model_thread(builder->model, index);
	return thread;
}

/* NULL if it has none yet. */
static inline struct step *last_step(const struct thread_draft *thread)
{
	size_t count = thread->model->steps->len;
	return count ? thread_step(thread->model, count - 1) : NULL;
}

/* builder.c */
/* NULL if no such thread has started. */
struct thread_draft *builder_thread_of_id(const struct builder *builder, uint32_t id);
uint32_t builder_add_channel(struct builder *builder, uint32_t object, enum object_kind kind);
uint32_t builder_channel_of(struct builder *builder, uint32_t object);
void builder_append(struct builder *builder, GArray **array, const void *item, size_t size);
/* Appends a step, after those of any locks that were pending. */
void builder_add(struct builder *builder, struct thread_draft *thread, struct step step);

/* sections.c */
void sections_acquire(struct builder *builder, uint32_t index, const struct event *event);
void sections_release(struct builder *builder, uint32_t index, const struct event *event);
void sections_count(struct builder *builder, uint32_t index, const struct event *event);
void sections_flush(struct builder *builder, struct thread_draft *thread);
void sections_drop_all(struct builder *builder, struct thread_draft *thread, uint64_t time);
/* Decides which locks were only counted. */
void sections_finish(struct builder *builder);

/* edges.c */
void edges_call(struct builder *builder, struct thread_draft *thread, const struct event *event);
void edges_wait_begin(struct builder *builder, struct thread_draft *thread,
		      const struct event *event);
void edges_wait(struct builder *builder, struct thread_draft *thread, const struct wait *wait);
void edges_join(struct builder *builder, struct thread_draft *thread, const struct event *event);
void edges_wait_end(struct builder *builder, struct thread_draft *thread);
void edges_counted_yields(struct builder *builder, struct thread_draft *thread,
			  const struct event *event);
void edges_task(struct builder *builder, struct thread_draft *thread, const struct event *event);
GHashTable *edges_task_table(void);

/* loops.c */
void loops_find(struct builder *builder);
/* bursts.c */
void bursts_note_span(struct builder *builder, const struct span *span);
void bursts_measure(struct builder *builder);
/* yields.c */
void yields_link(struct builder *builder);
/* pools.c */
void pools_even_out(struct model *model);
/* gates.c */
void gates_place(struct builder *builder);

/* How many of these ascending times are no later than `time`. */
uint32_t times_up_to(const GArray *times, uint64_t time);
