/* System calls made directly: they leave errno alone, cancel nothing and reach no wrapper. */
#pragma once

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define COLD __attribute__((cold, noinline))
/* The linker puts these side by side. Between two calls, a large program has emptied the caches. */
#define HOT __attribute__((hot))

/* On x86, the builtin asks for a shared copy, so a store would still wait for the other core. */
ALWAYS_INLINE void prefetch_to_write(const volatile void *address)
{
#ifdef __x86_64__
	__asm__("prefetchw (%0)" : : "r"(address));
#else
	__builtin_prefetch((const void *)address, 1);
#endif
}
#define EXPORT __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])

/* Returns -errno on failure. */
static inline long system_call6(long number, long a, long b, long c, long d, long e, long f)
{
#ifdef __x86_64__
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
#else
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;
	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
#endif
}

#define SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...)                                          \
	system_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define system_call(...) SYSTEM_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/* A relaxed store, made as an exchange: helgrind and DRD take a plain one for a race. */
static inline void store_unraced(void *_Atomic *place, void *value)
{
	void *volatile earlier = atomic_exchange_explicit(place, value, memory_order_relaxed);
	(void)earlier;
}

/* A system call's result as libc returns it. */
static inline long errno_from(long result)
{
	if (result >= 0 || result <= -4096)
		return result;
	errno = (int)-result;
	return -1;
}

static inline void *mapping_or_null(long result)
{
	return result < 0 && result > -4096 ? NULL : (void *)result;
}

static inline void *map_private(size_t bytes)
{
	return mapping_or_null(system_call(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

/* Sleeps while *word is `value`, for at most `ms`, which is below 1000. */
static inline void futex_sleep(_Atomic uint32_t *word, uint32_t value, long ms)
{
	struct timespec timeout = {.tv_nsec = ms * 1000000};
	system_call(SYS_futex, word, FUTEX_WAIT, value, &timeout);
}

static inline void futex_wake_all(_Atomic uint32_t *word)
{
	system_call(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

/* Whether 8 bytes can be read: the kernel copies a signal set in before it refuses the `how`. */
static inline bool memory_is_readable(const void *address)
{
	return address && system_call(SYS_rt_sigprocmask, -1, address, NULL, 8) == -EINVAL;
}
