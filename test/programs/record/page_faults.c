/* The thread "toucher" faults 1,000 pages in, 600 of them inside the region "most". */
#include "basics.h"
#include "weft.h"

#include <sys/mman.h>

static void touch(size_t pages)
{
	size_t page = (size_t)getpagesize();
	char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
	madvise(memory, pages * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		((volatile char *)memory)[i * page] = 1;
}

static void *toucher(void *unused)
{
	pthread_setname_np(pthread_self(), "toucher");
	touch(400);
	weft_begin("most");
	touch(600);
	weft_end();
	return unused;
}

int main(void)
{
	run_threads(1, toucher);
	return 0;
}
