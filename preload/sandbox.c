#include "sandbox.h"

#include "log.h"
#include "readings.h"

#include <sys/prctl.h>

void sandbox_enter(enum sandbox sandbox)
{
	struct thread *self = thread_enter(GROUP_THREAD);

	if (self) {
		/* Relaxed: the exec that leads to its reader orders it. */
		atomic_store_explicit(&recording.header->has_sandboxes, 1, memory_order_relaxed);
		log_notice(self, NOTICE_SANDBOXED, sandbox);
		readings_log_final(self);
		readings_close(self);
		thread_leave(self);
	}
	recording.sandboxed = true;
	if (sandbox == SANDBOX_TOTAL)
		thread_abandon();
}

/* A filter from before the recording, such as a container's, the collector has tried out. */
void sandbox_inherit(void)
{
	/* Relaxed: see above. */
	if (atomic_load_explicit(&recording.header->has_sandboxes, memory_order_relaxed) &&
	    system_call(SYS_prctl, PR_GET_SECCOMP) != 0)
		recording.sandboxed = true;
}

bool sandbox_may_read(const void *address)
{
	return recording.sandboxed ? address != NULL : memory_is_readable(address);
}
