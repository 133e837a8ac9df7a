/* LLVM's and Intel's OpenMP, through the tool interface. Its numbers are those of OpenMP 5.0. */
#include "real.h"
#include "runtimes/team.h"

#include <stdlib.h>

enum {
	ON_PARALLEL_BEGIN = 3,
	ON_PARALLEL_END = 4,
	ON_TASK_SCHEDULE = 6,
	ON_IMPLICIT_TASK = 7,
	ON_SYNC_REGION_WAIT = 16,
	ON_MUTEX_RELEASED = 17,
	ON_MUTEX_ACQUIRE = 26,
	ON_MUTEX_ACQUIRED = 27,
	SCOPE_BEGIN = 1,
	SYNC_IMPLICIT = 2,
	SYNC_TASKWAIT = 5,
	SYNC_TASKGROUP = 6,
	SYNC_IMPLICIT_PARALLEL = 9,
	MUTEX_CRITICAL = 5,
};

/* The runtime keeps a word for us with each region and each task. */
static void on_parallel_begin(uint64_t *task, const void *frame, const void **region,
			      unsigned threads, int flags, const void *code)
{
	(void)task, (void)frame, (void)threads, (void)flags;
	*region = team_begin_region(code, false, CALLER);
}

static void on_parallel_end(const void **region)
{
	team_end_region(*region, CALLER);
}

static void on_implicit_task(int scope)
{
	if (scope == SCOPE_BEGIN)
		team_end_wait();
}

static void on_sync_region_wait(int kind, int scope, const void **region)
{
	if (scope != SCOPE_BEGIN)
		team_end_wait();
	else if (kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP)
		team_begin_wait(CALL_omp_taskwait, NULL, CALLER);
	else if (region && *region)
		team_begin_wait(kind == SYNC_IMPLICIT || kind == SYNC_IMPLICIT_PARALLEL
					? CALL_omp_implicit_barrier
					: CALL_omp_barrier,
				*region, CALLER);
}

/* A task that is put aside keeps the wait that it was in: its region, marked, or the mark alone. */
static void on_task_schedule(uint64_t *prior, int status, uint64_t *next)
{
	struct team_wait wait = team_interrupt_wait();

	(void)status;
	if (prior && wait.call)
		*prior = (uintptr_t)wait.region | UINT64_C(1);
	if (!next || !*next)
		return;
	const void *region = (const void *)(*next & ~UINT64_C(1));
	*next = 0;
	team_begin_wait(region ? CALL_omp_implicit_barrier : CALL_omp_taskwait, region, CALLER);
}

static __thread uint32_t lock_ticket;

static void on_mutex_acquire(int kind, unsigned hint, unsigned implementation, const void *lock)
{
	(void)hint, (void)implementation;
	if (kind == MUTEX_CRITICAL)
		lock_ticket = team_lock_begin(CALL_omp_critical, lock, CALLER);
}

static void on_mutex_acquired(int kind, const void *lock)
{
	if (kind == MUTEX_CRITICAL)
		team_lock_end(lock_ticket, CALL_omp_critical, lock, CALLER);
}

static void on_mutex_released(int kind, const void *lock)
{
	if (kind == MUTEX_CRITICAL)
		team_unlock(lock, CALLER);
}

static int initialize(void *(*look_up)(const char *name))
{
	int (*set)(int event, void *callback) = (int (*)(int, void *))look_up("ompt_set_callback");

	if (!set)
		return 0;
	set(ON_PARALLEL_BEGIN, (void *)on_parallel_begin);
	set(ON_PARALLEL_END, (void *)on_parallel_end);
	set(ON_IMPLICIT_TASK, (void *)on_implicit_task);
	set(ON_SYNC_REGION_WAIT, (void *)on_sync_region_wait);
	set(ON_TASK_SCHEDULE, (void *)on_task_schedule);
	set(ON_MUTEX_ACQUIRE, (void *)on_mutex_acquire);
	set(ON_MUTEX_ACQUIRED, (void *)on_mutex_acquired);
	set(ON_MUTEX_RELEASED, (void *)on_mutex_released);
	return 1;
}

static void finalize(void)
{
}

EXPORT void *ompt_start_tool(unsigned version, const char *runtime);

/* A runtime has one tool, and the program's own comes first. */
void *ompt_start_tool(unsigned version, const char *runtime)
{
	static struct {
		int (*initialize)(void *(*look_up)(const char *name));
		void (*finalize)(void);
		uint64_t data;
	} tool = {initialize, finalize};
	__typeof__(ompt_start_tool) *next = REAL(ompt_start_tool);
	void *other = next ? next(version, runtime) : NULL;

	return other || getenv("OMP_TOOL_LIBRARIES") || !group_is_on(GROUP_OPENMP) ? other : &tool;
}
