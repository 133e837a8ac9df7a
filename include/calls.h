/*
 * Every call that weft records. This one table gives the wrappers their numbers, the
 * collector its decoding, and the reference page its rows. A call's position is its number in
 * trace files, so rows are only ever appended.
 */
#pragma once

#include <stdbool.h>

/* X(ID, name, is in `default`, what it holds) */
#define EVENT_GROUPS(X)                                                                            \
	X(THREAD, "thread", true, "create, exit, join, detach, name, fork, exec (always on)")      \
	X(LOCK, "lock", true, "mutex, rwlock, spin and C11 locks")                                 \
	X(SYNC, "sync", true, "conditions, barriers, semaphores, once")                            \
	X(FUTEX, "futex", true, "futex through syscall(): Rust, C++20 atomics, Abseil, GLib")      \
	X(SCHED, "sched", true, "yield, affinity, policy, priority, sleeps")                       \
	X(SWITCH, "switch", true, "the kernel's context switches and migrations")                  \
	X(IO, "io", true, "poll, read, write, accept, fsync, waitpid and kin, when they block")    \
	X(SAMPLE, "sample", true, "on-CPU call stacks")                                            \
	X(USER, "user", true, "what weft.h emits")                                                 \
	X(UNIT, "unit", false, "counters read at every wait, so each work unit has its own")       \
	X(ORDER, "order", false, "which locks are taken inside which")                             \
	X(ALLOC, "alloc", false, "calls, bytes and time in the allocator")                         \
	X(OPENMP, "openmp", true, "parallel regions, barriers, critical sections and locks")       \
	X(MPI, "mpi", true, "MPI's blocking calls")                                                \
	X(KERNEL, "kernel", false, "the kernel's own wake-ups and stacks; needs CAP_PERFMON")

enum event_group {
#define X(id, ...) GROUP_##id,
	EVENT_GROUPS(X)
#undef X
	GROUP_COUNT
};

#define GROUP_BIT(group) (1U << (group))

/* X(ID, name) */
#define OBJECT_KINDS(X)                                                                            \
	X(NONE, "none")                                                                            \
	X(MUTEX, "mutex")                                                                          \
	X(RWLOCK, "rwlock")                                                                        \
	X(SPINLOCK, "spinlock")                                                                    \
	X(CONDITION, "condition")                                                                  \
	X(BARRIER, "barrier")                                                                      \
	X(SEMAPHORE, "semaphore")                                                                  \
	X(ONCE, "once")                                                                            \
	X(FUTEX, "futex")                                                                          \
	X(PIPE, "pipe")                                                                            \
	X(EVENTFD, "eventfd")                                                                      \
	X(SOCKET, "socket")                                                                        \
	X(LISTENER, "listener")                                                                    \
	X(SIGNALFD, "signalfd")                                                                    \
	X(TIMERFD, "timerfd")                                                                      \
	X(FILE, "file")                                                                            \
	X(TERMINAL, "terminal")

enum object_kind {
#define X(id, ...) OBJECT_##id,
	OBJECT_KINDS(X)
#undef X
	OBJECT_KIND_COUNT
};

/* What a call does, which is all that an analysis needs to know of it. */
enum call_role {
	ROLE_OTHER,
	ROLE_INIT,
	ROLE_DESTROY,
	ROLE_LOCK,
	ROLE_READ_LOCK,
	ROLE_TRY_LOCK,
	ROLE_TRY_READ_LOCK,
	ROLE_UNLOCK,
	ROLE_CONDITION_WAIT,
	ROLE_SIGNAL,
	ROLE_BROADCAST,
	ROLE_BARRIER_WAIT,
	ROLE_SEMAPHORE_WAIT,
	ROLE_SEMAPHORE_POST,
	ROLE_ONCE,
	ROLE_FUTEX_WAIT,
	ROLE_FUTEX_WAKE,
	ROLE_JOIN,
	ROLE_SLEEP,
	ROLE_YIELD,
	ROLE_IO,
	ROLE_CHILD_WAIT,
	ROLE_SIGNAL_WAIT,
	ROLE_ALLOCATE,
	ROLE_KILL,
	ROLE_MESSAGE_WAIT,
};

#define MPI_CALLS(X)                                                                               \
	X(MPI_Init, MPI, MESSAGE_WAIT, NONE)                                                       \
	X(MPI_Init_thread, MPI, MESSAGE_WAIT, NONE)                                                \
	X(MPI_Finalize, MPI, MESSAGE_WAIT, NONE)                                                   \
	X(MPI_Barrier, MPI, MESSAGE_WAIT, NONE)                                                    \
	X(MPI_Bcast, MPI, MESSAGE_WAIT, NONE)                                                      \
	X(MPI_Reduce, MPI, MESSAGE_WAIT, NONE)                                                     \
	X(MPI_Allreduce, MPI, MESSAGE_WAIT, NONE)                                                  \
	X(MPI_Reduce_scatter, MPI, MESSAGE_WAIT, NONE)                                             \
	X(MPI_Scan, MPI, MESSAGE_WAIT, NONE)                                                       \
	X(MPI_Gather, MPI, MESSAGE_WAIT, NONE)                                                     \
	X(MPI_Gatherv, MPI, MESSAGE_WAIT, NONE)                                                    \
	X(MPI_Allgather, MPI, MESSAGE_WAIT, NONE)                                                  \
	X(MPI_Allgatherv, MPI, MESSAGE_WAIT, NONE)                                                 \
	X(MPI_Scatter, MPI, MESSAGE_WAIT, NONE)                                                    \
	X(MPI_Scatterv, MPI, MESSAGE_WAIT, NONE)                                                   \
	X(MPI_Alltoall, MPI, MESSAGE_WAIT, NONE)                                                   \
	X(MPI_Alltoallv, MPI, MESSAGE_WAIT, NONE)                                                  \
	X(MPI_Send, MPI, MESSAGE_WAIT, NONE)                                                       \
	X(MPI_Ssend, MPI, MESSAGE_WAIT, NONE)                                                      \
	X(MPI_Recv, MPI, MESSAGE_WAIT, NONE)                                                       \
	X(MPI_Sendrecv, MPI, MESSAGE_WAIT, NONE)                                                   \
	X(MPI_Probe, MPI, MESSAGE_WAIT, NONE)                                                      \
	X(MPI_Wait, MPI, MESSAGE_WAIT, NONE)                                                       \
	X(MPI_Waitall, MPI, MESSAGE_WAIT, NONE)                                                    \
	X(MPI_Waitany, MPI, MESSAGE_WAIT, NONE)                                                    \
	X(MPI_Waitsome, MPI, MESSAGE_WAIT, NONE)                                                   \
	X(MPI_Win_fence, MPI, MESSAGE_WAIT, NONE)

/* X(name, group, role, object kind) */
#define CALLS(X)                                                                                   \
	X(none, THREAD, OTHER, NONE)                                                               \
	X(pthread_create, THREAD, OTHER, NONE)                                                     \
	X(thrd_create, THREAD, OTHER, NONE)                                                        \
	X(pthread_detach, THREAD, OTHER, NONE)                                                     \
	X(thrd_detach, THREAD, OTHER, NONE)                                                        \
	X(pthread_cancel, THREAD, OTHER, NONE)                                                     \
	X(fork, THREAD, OTHER, NONE)                                                               \
	X(pthread_join, THREAD, JOIN, NONE)                                                        \
	X(pthread_tryjoin_np, THREAD, JOIN, NONE)                                                  \
	X(pthread_timedjoin_np, THREAD, JOIN, NONE)                                                \
	X(pthread_clockjoin_np, THREAD, JOIN, NONE)                                                \
	X(thrd_join, THREAD, JOIN, NONE)                                                           \
	X(pthread_mutex_init, LOCK, INIT, MUTEX)                                                   \
	X(mtx_init, LOCK, INIT, MUTEX)                                                             \
	X(pthread_mutex_destroy, LOCK, DESTROY, MUTEX)                                             \
	X(mtx_destroy, LOCK, DESTROY, MUTEX)                                                       \
	X(pthread_mutex_lock, LOCK, LOCK, MUTEX)                                                   \
	X(pthread_mutex_timedlock, LOCK, LOCK, MUTEX)                                              \
	X(pthread_mutex_clocklock, LOCK, LOCK, MUTEX)                                              \
	X(mtx_lock, LOCK, LOCK, MUTEX)                                                             \
	X(mtx_timedlock, LOCK, LOCK, MUTEX)                                                        \
	X(pthread_mutex_trylock, LOCK, TRY_LOCK, MUTEX)                                            \
	X(mtx_trylock, LOCK, TRY_LOCK, MUTEX)                                                      \
	X(pthread_mutex_unlock, LOCK, UNLOCK, MUTEX)                                               \
	X(mtx_unlock, LOCK, UNLOCK, MUTEX)                                                         \
	X(pthread_rwlock_init, LOCK, INIT, RWLOCK)                                                 \
	X(pthread_rwlock_destroy, LOCK, DESTROY, RWLOCK)                                           \
	X(pthread_rwlock_rdlock, LOCK, READ_LOCK, RWLOCK)                                          \
	X(pthread_rwlock_timedrdlock, LOCK, READ_LOCK, RWLOCK)                                     \
	X(pthread_rwlock_clockrdlock, LOCK, READ_LOCK, RWLOCK)                                     \
	X(pthread_rwlock_wrlock, LOCK, LOCK, RWLOCK)                                               \
	X(pthread_rwlock_timedwrlock, LOCK, LOCK, RWLOCK)                                          \
	X(pthread_rwlock_clockwrlock, LOCK, LOCK, RWLOCK)                                          \
	X(pthread_rwlock_tryrdlock, LOCK, TRY_READ_LOCK, RWLOCK)                                   \
	X(pthread_rwlock_trywrlock, LOCK, TRY_LOCK, RWLOCK)                                        \
	X(pthread_rwlock_unlock, LOCK, UNLOCK, RWLOCK)                                             \
	X(pthread_spin_init, LOCK, INIT, SPINLOCK)                                                 \
	X(pthread_spin_destroy, LOCK, DESTROY, SPINLOCK)                                           \
	X(pthread_spin_lock, LOCK, LOCK, SPINLOCK)                                                 \
	X(pthread_spin_trylock, LOCK, TRY_LOCK, SPINLOCK)                                          \
	X(pthread_spin_unlock, LOCK, UNLOCK, SPINLOCK)                                             \
	X(pthread_cond_init, SYNC, INIT, CONDITION)                                                \
	X(cnd_init, SYNC, INIT, CONDITION)                                                         \
	X(pthread_cond_destroy, SYNC, DESTROY, CONDITION)                                          \
	X(cnd_destroy, SYNC, DESTROY, CONDITION)                                                   \
	X(pthread_cond_wait, SYNC, CONDITION_WAIT, CONDITION)                                      \
	X(pthread_cond_timedwait, SYNC, CONDITION_WAIT, CONDITION)                                 \
	X(pthread_cond_clockwait, SYNC, CONDITION_WAIT, CONDITION)                                 \
	X(cnd_wait, SYNC, CONDITION_WAIT, CONDITION)                                               \
	X(cnd_timedwait, SYNC, CONDITION_WAIT, CONDITION)                                          \
	X(pthread_cond_signal, SYNC, SIGNAL, CONDITION)                                            \
	X(cnd_signal, SYNC, SIGNAL, CONDITION)                                                     \
	X(pthread_cond_broadcast, SYNC, BROADCAST, CONDITION)                                      \
	X(cnd_broadcast, SYNC, BROADCAST, CONDITION)                                               \
	X(pthread_barrier_init, SYNC, INIT, BARRIER)                                               \
	X(pthread_barrier_destroy, SYNC, DESTROY, BARRIER)                                         \
	X(pthread_barrier_wait, SYNC, BARRIER_WAIT, BARRIER)                                       \
	X(sem_init, SYNC, INIT, SEMAPHORE)                                                         \
	X(sem_destroy, SYNC, DESTROY, SEMAPHORE)                                                   \
	X(sem_wait, SYNC, SEMAPHORE_WAIT, SEMAPHORE)                                               \
	X(sem_trywait, SYNC, SEMAPHORE_WAIT, SEMAPHORE)                                            \
	X(sem_timedwait, SYNC, SEMAPHORE_WAIT, SEMAPHORE)                                          \
	X(sem_clockwait, SYNC, SEMAPHORE_WAIT, SEMAPHORE)                                          \
	X(sem_post, SYNC, SEMAPHORE_POST, SEMAPHORE)                                               \
	X(pthread_once, SYNC, ONCE, ONCE)                                                          \
	X(call_once, SYNC, ONCE, ONCE)                                                             \
	X(futex_wait, FUTEX, FUTEX_WAIT, FUTEX)                                                    \
	X(futex_lock_pi, FUTEX, FUTEX_WAIT, FUTEX)                                                 \
	X(futex_waitv, FUTEX, FUTEX_WAIT, FUTEX)                                                   \
	X(futex_wake, FUTEX, FUTEX_WAKE, FUTEX)                                                    \
	X(futex_requeue, FUTEX, FUTEX_WAKE, FUTEX)                                                 \
	X(futex_unlock_pi, FUTEX, FUTEX_WAKE, FUTEX)                                               \
	X(sched_yield, SCHED, YIELD, NONE)                                                         \
	X(thrd_yield, SCHED, YIELD, NONE)                                                          \
	X(sleep, SCHED, SLEEP, NONE)                                                               \
	X(usleep, SCHED, SLEEP, NONE)                                                              \
	X(nanosleep, SCHED, SLEEP, NONE)                                                           \
	X(clock_nanosleep, SCHED, SLEEP, NONE)                                                     \
	X(thrd_sleep, SCHED, SLEEP, NONE)                                                          \
	X(sched_setaffinity, SCHED, OTHER, NONE)                                                   \
	X(pthread_setaffinity_np, SCHED, OTHER, NONE)                                              \
	X(sched_setscheduler, SCHED, OTHER, NONE)                                                  \
	X(sched_setparam, SCHED, OTHER, NONE)                                                      \
	X(pthread_setschedparam, SCHED, OTHER, NONE)                                               \
	X(pthread_setschedprio, SCHED, OTHER, NONE)                                                \
	X(setpriority, SCHED, OTHER, NONE)                                                         \
	X(nice, SCHED, OTHER, NONE)                                                                \
	X(poll, IO, IO, NONE)                                                                      \
	X(ppoll, IO, IO, NONE)                                                                     \
	X(select, IO, IO, NONE)                                                                    \
	X(pselect, IO, IO, NONE)                                                                   \
	X(epoll_wait, IO, IO, NONE)                                                                \
	X(epoll_pwait, IO, IO, NONE)                                                               \
	X(epoll_pwait2, IO, IO, NONE)                                                              \
	X(accept, IO, IO, NONE)                                                                    \
	X(accept4, IO, IO, NONE)                                                                   \
	X(connect, IO, IO, NONE)                                                                   \
	X(fsync, IO, IO, NONE)                                                                     \
	X(fdatasync, IO, IO, NONE)                                                                 \
	X(sync_file_range, IO, IO, NONE)                                                           \
	X(msync, IO, IO, NONE)                                                                     \
	X(flock, IO, IO, NONE)                                                                     \
	X(read, IO, IO, NONE)                                                                      \
	X(readv, IO, IO, NONE)                                                                     \
	X(pread, IO, IO, NONE)                                                                     \
	X(preadv, IO, IO, NONE)                                                                    \
	X(preadv2, IO, IO, NONE)                                                                   \
	X(recv, IO, IO, NONE)                                                                      \
	X(recvfrom, IO, IO, NONE)                                                                  \
	X(recvmsg, IO, IO, NONE)                                                                   \
	X(recvmmsg, IO, IO, NONE)                                                                  \
	X(write, IO, IO, NONE)                                                                     \
	X(writev, IO, IO, NONE)                                                                    \
	X(pwrite, IO, IO, NONE)                                                                    \
	X(pwritev, IO, IO, NONE)                                                                   \
	X(pwritev2, IO, IO, NONE)                                                                  \
	X(send, IO, IO, NONE)                                                                      \
	X(sendto, IO, IO, NONE)                                                                    \
	X(sendmsg, IO, IO, NONE)                                                                   \
	X(sendmmsg, IO, IO, NONE)                                                                  \
	X(sendfile, IO, IO, NONE)                                                                  \
	X(splice, IO, IO, NONE)                                                                    \
	X(eventfd_read, IO, IO, NONE)                                                              \
	X(mq_receive, IO, IO, NONE)                                                                \
	X(mq_timedreceive, IO, IO, NONE)                                                           \
	X(msgrcv, IO, IO, NONE)                                                                    \
	X(semop, IO, IO, NONE)                                                                     \
	X(semtimedop, IO, IO, NONE)                                                                \
	X(wait, IO, CHILD_WAIT, NONE)                                                              \
	X(waitpid, IO, CHILD_WAIT, NONE)                                                           \
	X(waitid, IO, CHILD_WAIT, NONE)                                                            \
	X(wait3, IO, CHILD_WAIT, NONE)                                                             \
	X(wait4, IO, CHILD_WAIT, NONE)                                                             \
	X(system, IO, CHILD_WAIT, NONE)                                                            \
	X(pclose, IO, CHILD_WAIT, NONE)                                                            \
	X(pause, IO, SIGNAL_WAIT, NONE)                                                            \
	X(sigsuspend, IO, SIGNAL_WAIT, NONE)                                                       \
	X(sigwait, IO, SIGNAL_WAIT, NONE)                                                          \
	X(sigwaitinfo, IO, SIGNAL_WAIT, NONE)                                                      \
	X(sigtimedwait, IO, SIGNAL_WAIT, NONE)                                                     \
	X(malloc, ALLOC, ALLOCATE, NONE)                                                           \
	X(calloc, ALLOC, ALLOCATE, NONE)                                                           \
	X(realloc, ALLOC, ALLOCATE, NONE)                                                          \
	X(free, ALLOC, ALLOCATE, NONE)                                                             \
	X(posix_memalign, ALLOC, ALLOCATE, NONE)                                                   \
	X(aligned_alloc, ALLOC, ALLOCATE, NONE)                                                    \
	X(memalign, ALLOC, ALLOCATE, NONE)                                                         \
	X(eventfd_write, IO, IO, NONE)                                                             \
	X(kill, IO, KILL, NONE)                                                                    \
	X(killpg, IO, KILL, NONE)                                                                  \
	X(pthread_kill, IO, KILL, NONE)                                                            \
	X(tgkill, IO, KILL, NONE)                                                                  \
	X(omp_critical, LOCK, LOCK, MUTEX)                                                         \
	X(omp_set_lock, LOCK, LOCK, MUTEX)                                                         \
	X(omp_test_lock, LOCK, TRY_LOCK, MUTEX)                                                    \
	X(omp_unlock, LOCK, UNLOCK, MUTEX)                                                         \
	X(omp_parallel, OPENMP, BROADCAST, FUTEX)                                                  \
	X(omp_parallel_end, OPENMP, OTHER, BARRIER)                                                \
	X(omp_idle, OPENMP, FUTEX_WAIT, FUTEX)                                                     \
	X(omp_barrier, OPENMP, BARRIER_WAIT, BARRIER)                                              \
	X(omp_implicit_barrier, OPENMP, BARRIER_WAIT, BARRIER)                                     \
	X(omp_taskwait, OPENMP, FUTEX_WAIT, FUTEX)                                                 \
	X(fcntl, IO, IO, NONE)                                                                     \
	X(lockf, IO, IO, NONE)                                                                     \
	X(open, IO, IO, NONE)                                                                      \
	X(msgsnd, IO, IO, NONE)                                                                    \
	X(mq_send, IO, IO, NONE)                                                                   \
	X(mq_timedsend, IO, IO, NONE)                                                              \
	X(copy_file_range, IO, IO, NONE)                                                           \
	X(syncfs, IO, IO, NONE)                                                                    \
	X(aio_suspend, IO, IO, NONE)                                                               \
	X(getaddrinfo, IO, IO, NONE)                                                               \
	X(io_getevents, IO, IO, NONE)                                                              \
	X(io_uring_enter, IO, IO, NONE)                                                            \
	X(page_fault, SWITCH, IO, NONE)                                                            \
	X(system_call, SWITCH, IO, NONE)                                                           \
	X(kernel_lock, SWITCH, FUTEX_WAIT, FUTEX)                                                  \
	X(kernel_wake, KERNEL, OTHER, NONE)                                                        \
	MPI_CALLS(X)

enum call {
#define X(name, ...) CALL_##name,
	CALLS(X)
#undef X
	CALL_COUNT
};

_Static_assert(CALL_COUNT <= 256, "a call's number is stored in one byte");

struct call_info {
	const char *name;
	enum event_group group;
	enum call_role role;
	enum object_kind object_kind;
};

/* A number from a later release reads as CALL_none. */
static inline const struct call_info *call_info(unsigned call)
{
	static const struct call_info table[] = {
#define X(name, group, role, kind) {#name, GROUP_##group, ROLE_##role, OBJECT_##kind},
		CALLS(X)
#undef X
	};
	return &table[call < CALL_COUNT ? call : CALL_none];
}

/* Whether time on a core inside its wait is spinning, rather than the cost of going to sleep. */
static inline bool call_spins(enum call call)
{
	const struct call_info *info = call_info(call);

	return info->role == ROLE_YIELD || info->object_kind == OBJECT_SPINLOCK ||
	       info->group == GROUP_OPENMP || info->group == GROUP_MPI ||
	       call == CALL_omp_critical || call == CALL_omp_set_lock;
}

static inline bool object_kind_is_lock(enum object_kind kind)
{
	return kind == OBJECT_MUTEX || kind == OBJECT_RWLOCK || kind == OBJECT_SPINLOCK;
}

/* One direction of something that carries data. A listener carries connections. */
static inline bool object_kind_is_channel(enum object_kind kind)
{
	return kind >= OBJECT_PIPE && kind <= OBJECT_LISTENER;
}

static inline const char *object_kind_name(unsigned kind)
{
	static const char *const names[] = {
#define X(id, name) name,
		OBJECT_KINDS(X)
#undef X
	};
	return names[kind < OBJECT_KIND_COUNT ? kind : OBJECT_NONE];
}

/* How a call ended. */
enum call_result {
	RESULT_OK,
	RESULT_BUSY, /* a try that failed, or a futex word that had changed already */
	RESULT_TIMED_OUT,
	RESULT_INTERRUPTED,
	RESULT_CANCELLED, /* also a wait that a signal handler jumped out of */
	RESULT_FAILED,
};

/* What a wait on a channel found. */
enum readiness {
	READY_SOMEHOW,
	READY_WITH_DATA,
	READY_AT_END,
};

enum event_flag {
	/* ACQUIRE: it happened earlier, at a time not measured, and a COUNT has counted it. */
	FLAG_LATE = 1 << 0,
	/* ACQUIRE: picked at random among counted ones, so its hold stands for theirs.
	 * WAIT_BEGIN: no wrapper saw it, and its call and stack are from a look at the thread. */
	FLAG_SAMPLED = 1 << 1,
	/* ACQUIRE: it ends the wait just before it. */
	FLAG_WAITED = 1 << 2,
	/* SWITCH_OUT: the thread was still runnable. */
	FLAG_PREEMPTED = 1 << 3,
	/* It restates what was already so where a window or a resumed recording starts. */
	FLAG_CARRIED = 1 << 4,
	/* WAIT_BEGIN, WAIT_END: for room to send. CLOSE: of the end that makes room. */
	FLAG_FOR_ROOM = 1 << 5,
	/* SEND, RECEIVE, CLOSE: by the end of a connection that was accepted. */
	FLAG_SERVING = 1 << 6,
	/* SAMPLE: the time went by in the kernel, for a system call or a fault on this stack. */
	FLAG_SYSTEM = 1 << 7,
};
