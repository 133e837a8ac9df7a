/*
 * What weft.h calls. It finds us through sysconf, because a weak reference would be bound to 0
 * when a program is linked without PIE, and dlsym would need -ldl before glibc 2.34.
 */
#include "counts.h"
#include "held.h"
#include "log.h"
#include "readings.h"
#include "real.h"
#include "weft.h"

/* `name` is NULL for a kind that has none. `is_edge`: counters are read here. */
ALWAYS_INLINE void log_user(enum record_kind kind, uint64_t object, const char *name, bool is_edge)
{
	struct thread *self = thread_enter(GROUP_USER);
	if (!self)
		return;

	struct record header = {.kind = (uint8_t)kind, .time = ticks_now(), .object = object};
	if (is_edge && (self->has_counters || group_is_on(GROUP_ALLOC)))
		readings_log_edge(self, header.time);
	if (name)
		log_text(self, header, name);
	else
		log_record(self, header);
	thread_leave(self);
}

static const char *or_unnamed(const char *name)
{
	return name ? name : "(null)";
}

static void begin(const char *name)
{
	log_user(RECORD_REGION_BEGIN, 0, or_unnamed(name), true);
}

static void end(void)
{
	log_user(RECORD_REGION_END, 0, NULL, true);
}

static void mark(const char *name)
{
	log_user(RECORD_MARK, 0, or_unnamed(name), false);
}

static void value(const char *name, int64_t number)
{
	log_user(RECORD_VALUE, (uint64_t)number, or_unnamed(name), false);
}

static void name_object(const volatile void *object, const char *name)
{
	log_user(RECORD_OBJECT_NAME, (uintptr_t)object, or_unnamed(name), false);
	counts_new_generation(object);
}

static void task_begin(uint64_t id, const char *name)
{
	log_user(RECORD_TASK_BEGIN, id, or_unnamed(name), true);
}

static void task_end(void)
{
	log_user(RECORD_TASK_END, 0, NULL, true);
}

static void task_depends(uint64_t id, uint64_t earlier_id)
{
	struct thread *self = thread_enter(GROUP_USER);
	if (!self)
		return;
	log_arguments(
		self,
		(struct record){.kind = RECORD_TASK_DEPENDS, .time = ticks_now(), .object = id},
		&earlier_id, 1);
	thread_leave(self);
}

static void ignore_thread(void)
{
	log_user(RECORD_IGNORE, 0, NULL, false);
}

/* The collector reads the count tables while we wait, so each count falls on the right side. */
static void steer(enum request request)
{
	struct thread *self = thread_enter(GROUP_THREAD);
	if (!self)
		return;
	/* Relaxed: it guards no other memory. The wrappers are on before the trace is. */
	if (request == REQUEST_RESUME)
		atomic_compare_exchange_strong_explicit(&recording.header->phase,
							&(uint32_t){PHASE_PAUSED}, PHASE_RECORDING,
							memory_order_relaxed, memory_order_relaxed);
	held_log_all(self);
	readings_log_final(self);
	log_request(self, request);
	thread_leave(self);
}

static void pause_recording(void)
{
	steer(REQUEST_PAUSE);
}

static void resume_recording(void)
{
	steer(REQUEST_RESUME);
}

EXPORT long sysconf(int name)
{
	static const struct weft_interface interface = {
		begin,        end,      mark,         value,           name_object,
		task_begin,   task_end, task_depends, pause_recording, resume_recording,
		ignore_thread};

	return name == WEFT_SYSCONF_NAME ? (long)&interface : REAL(sysconf)(name);
}
