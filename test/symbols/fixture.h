/* The test's own process as the subject: it loads libraries and asks about their addresses. */
#pragma once

#include "support/harness.h"
#include "symbols/symbolizer.h"

#include <criterion/criterion.h>
#include <dlfcn.h>

extern struct module_cache *cache;
extern struct address_space *space;
extern struct symbolizer *symbolizer;

void fixture_start(void);
void fixture_end(void);

/* Loads a library, relative to the scratch folder, and refreshes the address space. */
void *load(const char *path);
void *load_built(const char *name);
/* Builds test/programs/symbols/`file` into `output`. Skips the test if the compiler is missing. */
void compile(const char *compiler, const char *flags, const char *file, const char *output);

/* The call instruction that a library's *_site() function reports. */
uint64_t site(void *library, const char *function);
uint64_t lock_address(void *library, int number);
/* The real function at an address. */
struct frame frame_at(uint64_t address);
/* "(none)" where there is none. */
const char *variable_at(uint64_t address);
