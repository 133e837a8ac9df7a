/* Takes locks and starts a thread in its constructor, and does so again in its destructor. */
#include "common.h"

static pthread_mutex_t early_lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor, destructor)) static void around_main(void)
{
	take(&early_lock, 10);
	contend(&early_lock, wait_for_lock);
}
