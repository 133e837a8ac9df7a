/* One thread holds the loader's lock and wants a mutex, whose holder makes its first waits. */
#include "common.h"

#include <link.h>

static pthread_mutex_t inner_lock = PTHREAD_MUTEX_INITIALIZER;

static int take_work_lock(UNUSED struct dl_phdr_info *module, UNUSED size_t size, UNUSED void *data)
{
	take(&work_lock, 1);
	return 1;
}

static void *list_modules(UNUSED void *unused)
{
	dl_iterate_phdr(take_work_lock, NULL);
	return NULL;
}

int main(void)
{
	pthread_mutex_lock(&work_lock);
	pthread_t thread = start(list_modules, NULL);
	await_waiter(&work_lock);
	contend(&inner_lock, wait_for_lock);
	pid_t child = fork(); /* in which the loader's lock stays held for ever */
	if (child == 0) {
		nap(MILLISECOND);
		_exit(0);
	}
	SHOW(status_of(child));
	pthread_mutex_unlock(&work_lock);
	finish(thread);
	return 0;
}
