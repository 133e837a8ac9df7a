/* Uses syscall() for futexes, with each kind of timeout, and for calls of six arguments. */
#include "common.h"

#include <linux/futex.h>

static uint32_t word, other;

static long futex(void *address, int operation, long value, const void *timeout, long last)
{
	return syscall(SYS_futex, address, operation, value, timeout, &other, last);
}

static void *wake_until_heard(UNUSED void *unused)
{
	while (futex(&word, FUTEX_WAKE_BITSET_PRIVATE, 1, NULL, 4) == 0)
		nap(MILLISECOND);
	return NULL;
}

int main(void)
{
	const long page = getpagesize();
	int file = memfd_create("pages", 0);

	CHECK(pwrite(file, "second", 7, page) == 7);
	puts((char *)syscall(SYS_mmap, NULL, page, PROT_READ, MAP_SHARED, file, page));
	SHOW(syscall(100000));
	SHOW(futex(&word, FUTEX_WAIT_PRIVATE, 1, NULL, 0));
	SHOW(futex(NULL, FUTEX_WAIT_PRIVATE, 0, NULL, 0));
	SHOW(futex(&word, FUTEX_WAIT_PRIVATE, 0, (void *)8, 0));
	SHOW(futex(&word, FUTEX_CMP_REQUEUE_PRIVATE, 1, (void *)5, 0));
	SHOW(futex(&word, FUTEX_WAIT, 0, &(struct timespec){0, 5 * MILLISECOND}, 0));
	SHOW(futex(&word, FUTEX_WAIT_BITSET, 0, after(CLOCK_MONOTONIC, 5 * MILLISECOND), -1));
	SHOW(futex(&word, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 0,
		   after(CLOCK_REALTIME, 5 * MILLISECOND), -1));
	pthread_t waker = start(wake_until_heard, NULL);
	SHOW(futex(&word, FUTEX_WAIT_BITSET_PRIVATE, 0, NULL, 4));
	finish(waker);
	return 0;
}
