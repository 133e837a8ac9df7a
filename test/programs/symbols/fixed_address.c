/* Built without PIE. Prints the addresses of main and of a lock, then waits for end of input. */
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t fixed_lock;

int main(void)
{
	printf("%p %p\n", (void *)main, (void *)&fixed_lock);
	fflush(stdout);
	return getchar() != EOF;
}
