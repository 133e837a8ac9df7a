/* The program's clock. The collector turns ticks into nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Not slewed by NTP, so it is a straight line of the cycle counter. The kernel's streams use it. */
#define RECORDING_CLOCK CLOCK_MONOTONIC_RAW

static inline uint64_t timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec time = {0};
	clock_gettime(clock, &time);
	return timespec_ns(time);
}

#if defined(__x86_64__)
#define CYCLE_CLOCK_SOURCE "tsc"

static inline uint64_t cycles_now(void)
{
	return __builtin_ia32_rdtsc();
}

/* Else the stamp of an acquisition could be read before the release that it waited for. */
static inline void await_earlier_instructions(void)
{
	__asm__ volatile("lfence" ::: "memory");
}
#elif defined(__aarch64__)
#define CYCLE_CLOCK_SOURCE "arch_sys_counter"

static inline uint64_t cycles_now(void)
{
	uint64_t count;
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(count)::"memory");
	return count;
}

static inline void await_earlier_instructions(void)
{
	__asm__ volatile("isb" ::: "memory");
}
#else
#error "weft runs on x86-64 and aarch64"
#endif
