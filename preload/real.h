/* The functions that we stand in front of. Each is looked up when it is first needed. */
#pragma once

#include "symbol_lookup.h"
#include "system.h"

/* Side by side, and not pages apart between the large tables. */
#define REAL_CACHE __attribute__((section(".data"))) void *_Atomic

ALWAYS_INLINE void *real_function_if_known(void *_Atomic *cache)
{
	/* Relaxed: every thread that looks it up stores the same address. */
	return atomic_load_explicit(cache, memory_order_relaxed);
}

ALWAYS_INLINE void *real_function(void *_Atomic *cache, const char *name, const char *version)
{
	void *function = real_function_if_known(cache);
	if (unlikely(!function)) {
		function = symbol_lookup_next(name, version);
		store_unraced(cache, function);
	}
	return function;
}

#define REAL_AS(type, name, version)                                                               \
	({                                                                                         \
		static REAL_CACHE cache;                                                           \
		(__typeof__(type) *)real_function(&cache, name, version);                          \
	})

#define REAL(function) REAL_AS(function, #function, NULL)

/* Exports `function` as one version of `name`: "name@VERSION", or "name@@VERSION" by default. */
#define EXPORT_VERSION(function, versioned_name) __asm__(".symver " #function "," versioned_name)
