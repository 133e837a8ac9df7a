/*
 * weft.h: tell the weft profiler about regions, values, locks and tasks.
 *
 * For C and C++. There is nothing to link. Without weft, each call tests one pointer.
 * Names are copied, and may be any text of up to 1,023 bytes.
 */
#ifndef WEFT_H
#define WEFT_H

#include <errno.h>
#include <stdint.h>
#include <unistd.h>

/* The rest of this section is not for direct use. Members are only ever appended. */
struct weft_interface {
	void (*begin)(const char *name);
	void (*end)(void);
	void (*mark)(const char *name);
	void (*value)(const char *name, int64_t value);
	void (*name)(const volatile void *object, const char *name);
	void (*task_begin)(uint64_t id, const char *name);
	void (*task_end)(void);
	void (*task_depends)(uint64_t id, uint64_t earlier_id);
	void (*pause)(void);
	void (*resume)(void);
	void (*ignore_thread)(void);
};

/* libweft.so answers this sysconf name with its functions. libc alone answers -1. */
#define WEFT_SYSCONF_NAME 0x77656674

static __inline__ const struct weft_interface *weft_interface_(void)
{
	/* Relaxed: every thread that asks stores the same answer. */
	static long cache;
	long answer = __atomic_load_n(&cache, __ATOMIC_RELAXED);

	if (__builtin_expect(answer == -1, 1))
		return 0;
	if (!answer) {
		int saved_errno = errno;
		answer = sysconf(WEFT_SYSCONF_NAME);
		errno = saved_errno;
		__atomic_store_n(&cache, answer, __ATOMIC_RELAXED);
	}
	return answer == -1 ? 0 : (const struct weft_interface *)answer;
}

#define WEFT_CALL_(call)                                                                           \
	const struct weft_interface *weft = weft_interface_();                                     \
	if (weft)                                                                                  \
	weft->call

/* Opens a region of the calling thread. Regions nest, and each has its own times and counters. */
static __inline__ void weft_begin(const char *name)
{
	WEFT_CALL_(begin(name));
}

/* Closes the innermost open region. */
static __inline__ void weft_end(void)
{
	WEFT_CALL_(end());
}

/* Marks a moment on the calling thread's timeline. */
static __inline__ void weft_mark(const char *name)
{
	WEFT_CALL_(mark(name));
}

/* Records the present value of something that you want to see over time. */
static __inline__ void weft_value(const char *name, int64_t value)
{
	WEFT_CALL_(value(name, value));
}

/* Names a lock, condition, semaphore or barrier. Objects of one name can be read as one row. */
static __inline__ void weft_name(const volatile void *object, const char *name)
{
	WEFT_CALL_(name(object, name));
}

/* Brackets one task of a runtime. Its id is yours to choose, and unique in the process. */
static __inline__ void weft_task_begin(uint64_t id, const char *name)
{
	WEFT_CALL_(task_begin(id, name));
}

static __inline__ void weft_task_end(void)
{
	WEFT_CALL_(task_end());
}

/* Declares that task `id` cannot begin until `earlier_id` has ended. Any thread may say so. */
static __inline__ void weft_task_depends(uint64_t id, uint64_t earlier_id)
{
	WEFT_CALL_(task_depends(id, earlier_id));
}

/* Turn the whole recording off and on. Each returns once the collector has done it. */
static __inline__ void weft_pause(void)
{
	WEFT_CALL_(pause());
}

static __inline__ void weft_resume(void)
{
	WEFT_CALL_(resume());
}

/* Leaves the calling thread out of the results: a runtime's timer or logger, say. */
static __inline__ void weft_ignore_thread(void)
{
	WEFT_CALL_(ignore_thread());
}

#undef WEFT_CALL_

#endif
