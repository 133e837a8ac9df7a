/* The allocator. With the group off, each wrapper is a test and a jump. */
#include "budget.h"
#include "log.h"
#include "real.h"
#include "stack.h"

#include <malloc.h>
#include <stdlib.h>

enum {
	SLOW_ALLOCATION_US = 20
};

struct allocation {
	struct thread *self; /* NULL if it goes unrecorded */
	uint64_t begin;
};

/* Never adopts a thread: the loader and libc allocate at moments when nothing else is safe. */
static struct allocation allocation_begin(void)
{
	struct thread *self = current_thread;

	if (!thread_is_valid(self) || self->in_allocator)
		return (struct allocation){0};
	self->in_allocator = true;
	return (struct allocation){self, ticks_now()};
}

static void allocation_end(struct allocation allocation, enum call call, size_t bytes,
			   const struct unwind_frame *caller)
{
	struct thread *self = allocation.self;
	if (!self)
		return;

	uint64_t ticks = ticks_now() - allocation.begin;
	self->in_allocator = false;
	self->allocator_calls++;
	self->allocator_bytes += bytes;
	self->allocator_ticks += ticks;
	if (ticks < ticks_from_us(SLOW_ALLOCATION_US) || self->guard ||
	    !thread_guard(self, caller->sp))
		return;
	log_with_stack(
		self,
		(struct record){.kind = RECORD_CALL, .call = (uint8_t)call, .time = ticks_now()},
		&ticks, 1, caller, EFFORT_FULL);
	thread_leave(self);
}

/* The timed twin is reached by a tail call, so its caller is the wrapper's. */
#define ALLOCATOR_AS(call, type, name, parameters, arguments, bytes)                               \
	static __attribute__((noinline)) type timed_##name parameters                              \
	{                                                                                          \
		__typeof__(name) *real = REAL(name);                                               \
		struct allocation allocation = allocation_begin();                                 \
		type result = real arguments;                                                      \
		allocation_end(allocation, CALL_##call, bytes, CALLER);                            \
		return result;                                                                     \
	}                                                                                          \
	EXPORT HOT type name parameters                                                            \
	{                                                                                          \
		return unlikely(group_is_on(GROUP_ALLOC)) ? timed_##name arguments                 \
							  : REAL(name) arguments;                  \
	}
#define ALLOCATOR(type, name, ...) ALLOCATOR_AS(name, type, name, __VA_ARGS__)

/* clang-format off */
ALLOCATOR(void *, malloc, (size_t size), (size), size)
ALLOCATOR(void *, calloc, (size_t count, size_t size), (count, size), result ? count * size : 0)
ALLOCATOR(void *, realloc, (void *old, size_t size), (old, size), size)
ALLOCATOR(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(void *, memalign, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR_AS(memalign, void *, valloc, (size_t size), (size), size)
ALLOCATOR(int, posix_memalign, (void **memory, size_t alignment, size_t size),
	(memory, alignment, size), size)
/* clang-format on */

static __attribute__((noinline)) void timed_free(void *memory)
{
	__typeof__(free) *real = REAL(free);
	struct allocation allocation = memory ? allocation_begin() : (struct allocation){0};
	real(memory);
	allocation_end(allocation, CALL_free, 0, CALLER);
}

EXPORT HOT void free(void *memory)
{
	if (unlikely(group_is_on(GROUP_ALLOC)))
		timed_free(memory);
	else
		REAL(free)(memory);
}

/*
 * AddressSanitizer refuses to start unless it is first, for fear of another malloc. Ours is its
 * own.
 */
EXPORT const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
