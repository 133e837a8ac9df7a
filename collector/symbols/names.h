/* From the names that linkers use to those that programmers wrote. Callers g_free() them. */
#pragma once

#include <stdbool.h>

bool name_is_mangled(const char *symbol);
/* Qualified, but without parameters, Rust's hash, a version or the suffix of a compiler's clone. */
char *name_of_function(const char *symbol);
/* The same, and without what compilers add to tell static variables of functions apart. */
char *name_of_variable(const char *symbol);
