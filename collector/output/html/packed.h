/* A table of integers in a form that is small in the page and quick for a browser to unpack. */
#pragma once

#include <jansson.h>
#include <stdint.h>

struct packed;

/* `fields` are names between spaces. One that starts with '+' is stored as differences. */
struct packed *packed_new(const char *fields);

/* One value for each field. Returns the row's number. */
#define packed_add(table, ...)                                                                     \
	packed_add_row(table, (const int64_t[]){__VA_ARGS__},                                      \
		       sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
uint32_t packed_add_row(struct packed *table, const int64_t *values, size_t count);
uint32_t packed_rows(const struct packed *table);

/* Frees the table. */
json_t *packed_finish(struct packed *table);
