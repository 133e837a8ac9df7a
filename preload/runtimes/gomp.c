/*
 * GCC's OpenMP, through the entry points that compiled code calls. One that we do not know is not
 * wrapped, and runs as ever. LLVM's runtime has them too, but tells us itself: see ompt.c.
 */
#include "runtimes/lookup.h"
#include "runtimes/team.h"

typedef void body(void *data);

struct region {
	body *run;
	void *data;
	const void *address;
	const struct link_map *runtime;
};

static __thread const void *current_region;

static void run_share(void *pointer)
{
	const struct region *region = pointer;
	const struct link_map *outer_runtime = runtime_of_team;
	const void *outer_region = current_region, *address = region->address;

	team_end_wait();
	runtime_of_team = region->runtime;
	current_region = address;
	region->run(region->data);
	runtime_of_team = outer_runtime;
	current_region = outer_region;
	if (address)
		team_begin_wait(CALL_omp_implicit_barrier, address, CALLER);
}

/*
 * A region that shares no local variable may be a tail call, whose call site is another function's,
 * even in another library. So the body's address finds the runtime, and names such a region.
 */
#define STARTS_REGION(name)                                                                        \
	EXPORT runtime_call name;                                                                  \
	long name(RUNTIME_PARAMETERS)                                                              \
	{                                                                                          \
		struct runtime_function real = runtime_find(#name, (uint64_t)a);                   \
		struct region region = {                                                           \
			(body *)a, (void *)b,                                                      \
			real.has_tool_interface ? NULL : team_begin_region((void *)a, !b, CALLER), \
			real.library};                                                             \
		a = (long)run_share;                                                               \
		b = (long)&region;                                                                 \
		long result = real.call(RUNTIME_ARGUMENTS);                                        \
		if (region.address)                                                                \
			team_end_region(region.address, CALLER);                                   \
		return result;                                                                     \
	}

STARTS_REGION(GOMP_parallel)
STARTS_REGION(GOMP_parallel_sections)
STARTS_REGION(GOMP_parallel_loop_static)
STARTS_REGION(GOMP_parallel_loop_dynamic)
STARTS_REGION(GOMP_parallel_loop_guided)
STARTS_REGION(GOMP_parallel_loop_runtime)
STARTS_REGION(GOMP_parallel_loop_nonmonotonic_dynamic)
STARTS_REGION(GOMP_parallel_loop_nonmonotonic_guided)
STARTS_REGION(GOMP_parallel_loop_nonmonotonic_runtime)
STARTS_REGION(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

#define WAITS(name, which, object)                                                                 \
	EXPORT runtime_call name;                                                                  \
	long name(RUNTIME_PARAMETERS)                                                              \
	{                                                                                          \
		struct runtime_function real = runtime_find(#name, CALL_SITE);                     \
		bool is_watched = !real.has_tool_interface &&                                      \
				  ((object) || CALL_##which == CALL_omp_taskwait);                 \
		if (is_watched)                                                                    \
			team_begin_wait(CALL_##which, object, CALLER);                             \
		long result = real.call(RUNTIME_ARGUMENTS);                                        \
		if (is_watched)                                                                    \
			team_end_wait();                                                           \
		return result;                                                                     \
	}

WAITS(GOMP_barrier, omp_barrier, current_region)
WAITS(GOMP_barrier_cancel, omp_barrier, current_region)
WAITS(GOMP_loop_end, omp_barrier, current_region)
WAITS(GOMP_loop_end_cancel, omp_barrier, current_region)
WAITS(GOMP_sections_end, omp_barrier, current_region)
WAITS(GOMP_taskwait, omp_taskwait, NULL)
WAITS(GOMP_taskgroup_end, omp_taskwait, NULL)
WAITS(GOMP_ordered_start, omp_taskwait, NULL)

/* A task's data is the runtime's to copy, so each function of tasks gets a stand-in of its own. */
enum {
	TASK_FUNCTIONS = 256
};

/* Relaxed: the runtime's hand-over of a task orders its entry before its run. */
static struct {
	body *_Atomic run;
	const struct link_map *_Atomic runtime;
} task_functions[TASK_FUNCTIONS];

static __attribute__((noinline)) void run_task(size_t index, void *data)
{
	const struct link_map *outer_runtime = runtime_of_team;
	struct team_wait wait = team_interrupt_wait();

	runtime_of_team =
		atomic_load_explicit(&task_functions[index].runtime, memory_order_relaxed);
	atomic_load_explicit(&task_functions[index].run, memory_order_relaxed)(data);
	runtime_of_team = outer_runtime;
	if (wait.call)
		team_begin_wait(wait.call, wait.region, CALLER);
}

/* clang-format off */
#define FOUR(X, n) X(n##0) X(n##1) X(n##2) X(n##3)
#define SIXTEEN(X, n) FOUR(X, n##0) FOUR(X, n##1) FOUR(X, n##2) FOUR(X, n##3)
#define SIXTY_FOUR(X, n) SIXTEEN(X, n##0) SIXTEEN(X, n##1) SIXTEEN(X, n##2) SIXTEEN(X, n##3)
#define EACH_IN_BASE_4(X) SIXTY_FOUR(X, 0x0) SIXTY_FOUR(X, 0x1) SIXTY_FOUR(X, 0x2) SIXTY_FOUR(X, 0x3)
#define VALUE(n) (((n) >> 12) * 64 + ((n) >> 8 & 3) * 16 + ((n) >> 4 & 3) * 4 + ((n) & 3))
#define DEFINE(n) static void run_task_##n(void *data) { run_task(VALUE(n), data); }
#define LIST(n) run_task_##n,
EACH_IN_BASE_4(DEFINE)
static body *const stand_ins[TASK_FUNCTIONS] = {EACH_IN_BASE_4(LIST)};
/* clang-format on */

static body *stand_in_for(body *run, const struct link_map *runtime)
{
	for (size_t tried = 0; tried < TASK_FUNCTIONS; tried++) {
		size_t index = (((uintptr_t)run >> 4) + tried) % TASK_FUNCTIONS;
		body *known =
			atomic_load_explicit(&task_functions[index].run, memory_order_relaxed);
		if (!known && atomic_compare_exchange_strong_explicit(
				      &task_functions[index].run, &known, run, memory_order_relaxed,
				      memory_order_relaxed))
			known = run;
		if (known != run)
			continue;
		if (atomic_load_explicit(&task_functions[index].runtime, memory_order_relaxed) !=
		    runtime)
			atomic_store_explicit(&task_functions[index].runtime, runtime,
					      memory_order_relaxed);
		return stand_ins[index];
	}
	return run;
}

#define MAKES_TASKS(name)                                                                          \
	EXPORT runtime_call name;                                                                  \
	long name(RUNTIME_PARAMETERS)                                                              \
	{                                                                                          \
		struct runtime_function real = runtime_find(#name, (uint64_t)a);                   \
		if (!real.has_tool_interface)                                                      \
			a = (long)stand_in_for((body *)a, real.library);                           \
		return real.call(RUNTIME_ARGUMENTS);                                               \
	}

MAKES_TASKS(GOMP_task)
MAKES_TASKS(GOMP_taskloop)
MAKES_TASKS(GOMP_taskloop_ull)

/* `is_ours` may use `real`. The locks that have no address get small numbers. */
#define LOCK_PAIR(take, give, which, lock, is_ours)                                                \
	EXPORT runtime_call take, give;                                                            \
	long take(RUNTIME_PARAMETERS)                                                              \
	{                                                                                          \
		struct runtime_function real = runtime_find(#take, CALL_SITE);                     \
		if (!(is_ours))                                                                    \
			return real.call(RUNTIME_ARGUMENTS);                                       \
		uint32_t ticket = team_lock_begin(CALL_##which, (void *)(lock), CALLER);           \
		long result = real.call(RUNTIME_ARGUMENTS);                                        \
		team_lock_end(ticket, CALL_##which, (void *)(lock), CALLER);                       \
		return result;                                                                     \
	}                                                                                          \
	long give(RUNTIME_PARAMETERS)                                                              \
	{                                                                                          \
		struct runtime_function real = runtime_find(#give, CALL_SITE);                     \
		if (is_ours)                                                                       \
			team_unlock((void *)(lock), CALLER);                                       \
		return real.call(RUNTIME_ARGUMENTS);                                               \
	}

LOCK_PAIR(GOMP_critical_start, GOMP_critical_end, omp_critical, 8L, !real.has_tool_interface)
LOCK_PAIR(GOMP_atomic_start, GOMP_atomic_end, omp_critical, 16L, !real.has_tool_interface)
LOCK_PAIR(GOMP_critical_name_start, GOMP_critical_name_end, omp_critical, a,
	  !real.has_tool_interface)
LOCK_PAIR(omp_set_lock, omp_unset_lock, omp_set_lock, a, true)
LOCK_PAIR(omp_set_nest_lock, omp_unset_nest_lock, omp_set_lock, a, true)

#define TRIES(name)                                                                                \
	EXPORT runtime_call name;                                                                  \
	long name(RUNTIME_PARAMETERS)                                                              \
	{                                                                                          \
		long result = runtime_find(#name, CALL_SITE).call(RUNTIME_ARGUMENTS);              \
		if ((int)result)                                                                   \
			team_lock_taken(CALL_omp_test_lock, (void *)a, CALLER);                    \
		return result;                                                                     \
	}

TRIES(omp_test_lock)
TRIES(omp_test_nest_lock)
