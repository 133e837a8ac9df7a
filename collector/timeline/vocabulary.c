/* The timeline's names for calls and waits. */
#include "timeline/timeline.h"

const char *wait_class_name(enum wait_class class)
{
	static const char *const names[WAIT_CLASS_COUNT] = {
		[WAIT_NONE] = "unexplained",
		[WAIT_LOCK] = "lock",
		[WAIT_CONDITION] = "condition",
		[WAIT_BARRIER] = "barrier",
		[WAIT_SEMAPHORE] = "semaphore",
		[WAIT_ONCE] = "once",
		[WAIT_FUTEX] = "futex",
		[WAIT_JOIN] = "join",
		[WAIT_SLEEP] = "sleep",
		[WAIT_YIELD] = "yield",
		[WAIT_IO] = "io",
		[WAIT_WEFT] = "weft",
		[WAIT_MPI] = "mpi",
	};
	return names[class < WAIT_CLASS_COUNT ? class : WAIT_NONE];
}

enum wait_class wait_class_of_call(enum call call)
{
	switch (call_info(call)->role) {
	case ROLE_LOCK:
	case ROLE_READ_LOCK:
		return WAIT_LOCK;
	case ROLE_CONDITION_WAIT:
		return WAIT_CONDITION;
	case ROLE_BARRIER_WAIT:
		return WAIT_BARRIER;
	case ROLE_SEMAPHORE_WAIT:
		return WAIT_SEMAPHORE;
	case ROLE_ONCE:
		return WAIT_ONCE;
	case ROLE_FUTEX_WAIT:
	case ROLE_DESTROY: /* of a condition that has waiters */
		return WAIT_FUTEX;
	case ROLE_JOIN:
	case ROLE_CHILD_WAIT:
		return WAIT_JOIN;
	case ROLE_SLEEP:
	case ROLE_SIGNAL_WAIT:
		return WAIT_SLEEP;
	case ROLE_YIELD:
		return WAIT_YIELD;
	case ROLE_IO:
		return WAIT_IO;
	case ROLE_MESSAGE_WAIT:
		return WAIT_MPI;
	default:
		return WAIT_NONE;
	}
}

bool call_gives_up(enum call call)
{
	switch (call) {
	case CALL_pthread_tryjoin_np:
	case CALL_pthread_timedjoin_np:
	case CALL_pthread_clockjoin_np:
	case CALL_pthread_mutex_timedlock:
	case CALL_pthread_mutex_clocklock:
	case CALL_mtx_timedlock:
	case CALL_pthread_rwlock_timedrdlock:
	case CALL_pthread_rwlock_clockrdlock:
	case CALL_pthread_rwlock_timedwrlock:
	case CALL_pthread_rwlock_clockwrlock:
		return true;
	default:
		return call_info(call)->role == ROLE_TRY_LOCK ||
		       call_info(call)->role == ROLE_TRY_READ_LOCK;
	}
}

const char *wait_cause_name(enum wait_cause cause)
{
	static const char *const names[CAUSE_COUNT] = {"unknown", "observed", "inferred",
						       "timer",   "device",   "outside"};
	return names[cause];
}

bool call_waits_for_device(enum call call)
{
	switch (call) {
	case CALL_fsync:
	case CALL_fdatasync:
	case CALL_sync_file_range:
	case CALL_msync:
	case CALL_pread:
	case CALL_preadv:
	case CALL_pwrite:
	case CALL_pwritev:
	case CALL_syncfs:
	case CALL_copy_file_range:
	case CALL_aio_suspend:
	case CALL_page_fault:
		return true;
	default:
		return false;
	}
}

bool call_polls(enum call call)
{
	return call == CALL_poll || call == CALL_ppoll || call == CALL_select ||
	       call == CALL_pselect || call == CALL_epoll_wait || call == CALL_epoll_pwait ||
	       call == CALL_epoll_pwait2;
}
