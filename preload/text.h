/* Building short strings without stdio. What does not fit is cut off. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline void text_append_part(char *text, size_t capacity, const char *more, size_t length)
{
	size_t used = strlen(text);
	if (length > capacity - used - 1)
		length = capacity - used - 1;
	memcpy(text + used, more, length);
	text[used + length] = '\0';
}

static inline void text_append(char *text, size_t capacity, const char *more)
{
	text_append_part(text, capacity, more, strlen(more));
}

static inline void text_append_number(char *text, size_t capacity, uint64_t number)
{
	char digits[20];
	size_t start = sizeof digits;
	do
		digits[--start] = (char)('0' + number % 10);
	while (number /= 10);
	text_append_part(text, capacity, digits + start, sizeof digits - start);
}

/* What follows `prefix`, or NULL if `text` does not start with it. */
static inline const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);
	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}
