/* Waits on a coroutine's stack between guard pages, below generated code, and very deep down. */
#include "common.h"

#include <ucontext.h>

static pthread_mutex_t coroutine_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t generated_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t deep_lock = PTHREAD_MUTEX_INITIALIZER;

/* Calls its second argument with its first, with rubbish in the frame pointer. */
#ifdef __aarch64__
static const uint32_t code[] = {0xa9bf7bfd, 0xd280011d, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0};
#else
static const unsigned char code[] = {0x55, 0xbd, 8, 0, 0, 0, 0xff, 0xd6, 0x5d, 0xc3};
#endif

static char *between_guards(size_t size, int protection)
{
	size_t page = getpagesize();
	char *memory = mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mprotect(memory + page, size, protection) != 0)
		exit(NOT_HERE);
	return memory + page;
}

static void coroutine(void)
{
	wait_for_lock(&coroutine_lock);
}

static void *wait_in_coroutine(UNUSED void *lock)
{
	ucontext_t outside, inside;

	getcontext(&inside);
	inside.uc_stack.ss_size = 65536;
	inside.uc_stack.ss_sp = between_guards(65536, PROT_READ | PROT_WRITE);
	inside.uc_link = &outside;
	makecontext(&inside, coroutine, 0);
	swapcontext(&outside, &inside);
	return NULL;
}

static void *wait_below_generated_code(void *lock)
{
	char *copy = between_guards(65536, PROT_READ | PROT_WRITE | PROT_EXEC);

	memcpy(copy, code, sizeof code);
	__builtin___clear_cache(copy, copy + sizeof code);
	return ((void *(*)(void *, void *(*)(void *)))copy)(lock, wait_for_lock);
}

static APART int descend(void *lock, int depth)
{
	volatile int frame = depth;

	return (depth ? descend(lock, depth - 1) : wait_for_lock(lock) != NULL) + frame;
}

static void *wait_deep_down(void *lock)
{
	return (void *)(long)descend(lock, 10000);
}

int main(void)
{
	for (int i = 0; i < 3; i++) {
		contend(&coroutine_lock, wait_in_coroutine);
		contend(&generated_lock, wait_below_generated_code);
		contend(&deep_lock, wait_deep_down);
	}
	return 0;
}
