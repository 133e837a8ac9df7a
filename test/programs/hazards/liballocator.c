/* An allocator that takes a pthread lock, and under it makes more calls that weft wraps. */
#include "common.h"

static pthread_mutex_t arena_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t arena_once = PTHREAD_ONCE_INIT;
static char *next;

static void map_arena(void)
{
	next = (char *)syscall(SYS_mmap, NULL, 1L << 30, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
}

static void *carve(size_t size)
{
	pthread_mutex_lock(&arena_lock); /* a wrapper that allocates would hang here */
	pthread_once(&arena_once, map_arena);
	take(&work_lock, 1);
	char *block = next + 16;
	next = block + ((size + 15) & -16UL);
	((size_t *)block)[-1] = size;
	pthread_mutex_unlock(&arena_lock);
	return block;
}

void *malloc(size_t size)
{
	return carve(size);
}

void *calloc(size_t count, size_t size)
{
	return carve(count * size);
}

void *realloc(void *old, size_t size)
{
	size_t kept = old ? ((size_t *)old)[-1] : 0;
	void *block = carve(size);

	return old ? memcpy(block, old, kept < size ? kept : size) : block;
}

void free(UNUSED void *block)
{
}
