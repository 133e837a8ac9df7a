/* Arithmetic on times, and tables keyed by two numbers. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define MILLISECONDS(count) ((uint64_t)(count)*1000000)

static inline uint64_t excess(uint64_t value, uint64_t over)
{
	return value > over ? value - over : 0;
}

/* How much two intervals have in common. */
static inline uint64_t overlap_of(uint64_t begin, uint64_t end, uint64_t other_begin,
				  uint64_t other_end)
{
	return excess(MIN(end, other_end), MAX(begin, other_begin));
}

/* value * part / whole, where part <= whole. */
static inline uint64_t part_of(uint64_t value, uint64_t part, uint64_t whole)
{
	/* The analyzer misreads the wider type. */
	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult) */
	return whole ? (uint64_t)((unsigned __int128)value * part / whole) : 0;
}

/* For sorting, smallest first. */
static inline int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static inline uint64_t pair_key(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

/* Before GLib 2.76, g_int64_hash() looks at the low half alone. */
static inline guint hash_number(uint64_t number)
{
	return (guint)(number * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static inline guint pair_hash(const void *key)
{
	return hash_number(*(const uint64_t *)key);
}

/* For sorting entries that start with their 64-bit key. */
static inline int compare_keys(const void *a, const void *b)
{
	return compare_numbers(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* A set of entries that each start with their 64-bit key. */
static inline GHashTable *pair_table_new(GDestroyNotify free_entry)
{
	return g_hash_table_new_full(pair_hash, g_int64_equal, free_entry, NULL);
}

/* The entry with this key, made of `size` zeros if there is none. */
static inline void *pair_table_entry(GHashTable *table, uint64_t key, size_t size)
{
	uint64_t *entry = g_hash_table_lookup(table, &key);
	if (!entry) {
		entry = g_malloc0(size);
		*entry = key;
		g_hash_table_add(table, entry);
	}
	return entry;
}
