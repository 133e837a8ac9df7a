/* The thread "allocator" makes 2,000 calls for 100,000 bytes in a region, and one slow call. */
#include "basics.h"
#include "weft.h"

#include <malloc.h>

static NOINLINE void allocate_slowly(void)
{
	/* calloc must clear what comes from the heap, and perturbing makes sure that it does. */
	mallopt(M_PERTURB, 1);
	void *volatile large = calloc(1, 16 << 20);
	mallopt(M_PERTURB, 0);
	free(large);
}

static void *allocator(void *unused)
{
	pthread_setname_np(pthread_self(), "allocator");
	weft_begin("small");
	for (int i = 0; i < 1000; i++) {
		void *volatile memory = malloc(100);
		free(memory);
	}
	weft_end();
	allocate_slowly();
	return unused;
}

int main(void)
{
	run_threads(1, allocator);
	return 0;
}
