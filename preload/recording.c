#include "recording.h"

#include "leave.h"
#include "proc_file.h"
#include "readings.h"
#include "sandbox.h"
#include "session.h"
#include "slots.h"
#include "symbol_lookup.h"
#include "thread.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum start_state {
	NOT_STARTED,
	STARTING,
	STARTED
};

static struct unforked before_start;
static _Atomic enum start_state start_state;
static __thread bool is_forking; /* a child of clone may share its descriptors; one of fork not */

struct recording recording = {.unforked = &before_start};

void recording_stop(void)
{
	recording.groups = 0;
}

bool recording_stop_if_over(void)
{
	if (collector_is_alive() && recording_phase() != PHASE_FINISHING)
		return false;
	recording_stop();
	return true;
}

/* No filter can deny it to a program with threads. Without it, the collector comes by itself. */
static bool may_use_futex(void)
{
	return !recording.sandboxed || recording.has_threads;
}

void recording_await(_Atomic uint32_t *word, uint32_t value, long ms)
{
	if (may_use_futex()) {
		futex_sleep(word, value, ms);
		return;
	}
	uint64_t end = ticks_now() + ticks_from_us((uint64_t)ms * 1000);
	/* Relaxed: the caller looks again. */
	while (atomic_load_explicit(word, memory_order_relaxed) == value && ticks_now() < end)
		continue;
}

void recording_ring_doorbell(void)
{
	/* Release: a collector that sees the bell sees what we rang it for. */
	atomic_fetch_add_explicit(&recording.header->doorbell, 1, memory_order_release);
	if (may_use_futex())
		futex_wake_all(&recording.header->doorbell);
}

static void note_pid_namespace(uint64_t without_proc)
{
	struct stat status = {.st_ino = without_proc};

	system_call(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status, 0);
	recording.pid_namespace =
		status.st_ino == recording.settings.pid_namespace ? 0 : status.st_ino;
}

static void begin_image(void)
{
	/* Relaxed: the number only has to be unique, and the store only turns on a fast path. */
	recording.image = 1 + atomic_fetch_add_explicit(&recording.header->last_image, 1,
							memory_order_relaxed);
	atomic_store_explicit(&recording.unforked->image, recording.image, memory_order_relaxed);
	recording.pid = (uint32_t)system_call(SYS_getpid);
	recording.rule_salt = rule_salt(recording.image, recording.unloads);
}

static bool start(void)
{
	int fd = session_open();
	if (fd < 0)
		return false;
	bool mapped = slots_map_header(fd);
	system_call(SYS_close, fd);

	struct unforked *unforked = mapped ? map_private(sizeof *unforked) : NULL;
	if (!unforked)
		return false;
	system_call(SYS_madvise, unforked, sizeof *unforked, MADV_WIPEONFORK);
	recording.unforked = unforked;
	recording.groups = recording.settings.groups;
	if (!recording.settings.use_cycles)
		recording.clock_offset = proc_monotonic_offset();
	note_pid_namespace(0);
	begin_image();
	sandbox_inherit();
	threads_prepare();
	leave_prepare();
	return true;
}

bool recording_attach(enum thread_origin *origin)
{
	/* Before libc has set up the environment there are no settings to read. */
	enum start_state state = NOT_STARTED;
	/* Acquire, with the release below: who sees STARTED sees all of `recording`. */
	if (environ && atomic_compare_exchange_strong(&start_state, &state, STARTING)) {
		int saved_errno = errno;
		if (symbol_lookup_is_second_copy() || !start())
			recording_stop();
		errno = saved_errno;
		atomic_store_explicit(&start_state, STARTED, memory_order_release);
		*origin = ORIGIN_LOADED;
		return recording.groups != 0;
	}
	if (state != STARTED || !recording.groups)
		return false;

	*origin = ORIGIN_ADOPTED;
	if (atomic_load_explicit(&recording.unforked->image, memory_order_relaxed) == 0) {
		*origin = ORIGIN_FORKED;
		/* Here, since an allocator's fork handler may get us this far before ours runs. */
		if (is_forking)
			readings_close_inherited();
		/* The first process of a new namespace has no parent in it. */
		if (system_call(SYS_getppid) == 0)
			note_pid_namespace(SOME_PID_NAMESPACE);
		begin_image();
	}
	return true;
}

static void before_fork(void)
{
	thread_log_create(CALL_fork, 0);
	is_forking = true;
}

static void after_fork(void)
{
	is_forking = false;
}

static void in_forked_child(void)
{
	/* Kernels before 4.14 do not wipe it for us. */
	if (atomic_load_explicit(&recording.unforked->image, memory_order_relaxed) ==
		    recording.image &&
	    recording.pid != (uint32_t)system_call(SYS_getpid))
		memset(recording.unforked, 0, sizeof *recording.unforked);
	if (!thread_current(GROUP_THREAD))
		readings_close_inherited();
	after_fork();
}

/*
 * Another library's constructor may have started the recording already, from inside an allocator
 * even. What could allocate or surprise its caller is left until here.
 */
__attribute__((constructor)) static void library_loaded(int argc, char **argv)
{
	int saved_errno = errno;
	if (thread_current(GROUP_THREAD)) {
		session_export(environ == argv + argc + 1);
		pthread_atfork(before_fork, after_fork, in_forked_child);
		leave_at_exit();
	}
	errno = saved_errno;
}
