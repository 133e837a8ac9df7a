#include "lock.h"
#include "real.h"

EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier)
{
	uint32_t ticket = wait_begin(CALL_pthread_barrier_wait,
				     (struct wait_details){.object = barrier}, CALLER);
	int status = REAL(pthread_barrier_wait)(barrier);
	wait_end(ticket,
		 status == PTHREAD_BARRIER_SERIAL_THREAD ? RESULT_OK : result_of_error(status));
	return status;
}

EXPORT int pthread_barrier_init(pthread_barrier_t *barrier, const pthread_barrierattr_t *attributes,
				unsigned count)
{
	return OBJECT_LIFETIME(CALL_pthread_barrier_init, barrier, count,
			       REAL(pthread_barrier_init)(barrier, attributes, count));
}

EXPORT int pthread_barrier_destroy(pthread_barrier_t *barrier)
{
	return OBJECT_LIFETIME(CALL_pthread_barrier_destroy, barrier, 0,
			       REAL(pthread_barrier_destroy)(barrier));
}
