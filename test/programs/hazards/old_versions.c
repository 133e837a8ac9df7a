/* Calls the condition and affinity functions of glibc 2.3, whose arguments differ from today's. */
#include "common.h"

#ifdef __x86_64__
#define OLD(name, version, parameters)                                                             \
	int old_##name parameters;                                                                 \
	__asm__(".symver old_" #name "," #name "@GLIBC_" version)

OLD(pthread_cond_init, "2.2.5", (void *, void *));
OLD(pthread_cond_wait, "2.2.5", (void *, pthread_mutex_t *));
OLD(pthread_cond_timedwait, "2.2.5", (void *, pthread_mutex_t *, const struct timespec *));
OLD(pthread_cond_signal, "2.2.5", (void *));
OLD(pthread_cond_broadcast, "2.2.5", (void *));
OLD(pthread_cond_destroy, "2.2.5", (void *));
OLD(sched_setaffinity, "2.3.3", (pid_t, cpu_set_t *));
OLD(pthread_setaffinity_np, "2.3.3", (pthread_t, cpu_set_t *));

/* The old condition is one pointer. The new functions would write over what follows it. */
static struct {
	void *condition;
	char beyond[64];
} old;
static bool signalled;

static void *signal_it(UNUSED void *unused)
{
	pthread_mutex_lock(&work_lock);
	signalled = true;
	CHECK(old_pthread_cond_signal(&old) == 0);
	pthread_mutex_unlock(&work_lock);
	return NULL;
}

int main(void)
{
	cpu_set_t cores;

	memset(old.beyond, 'x', sizeof old.beyond - 1);
	SHOW(old_pthread_cond_init(&old, NULL));
	pthread_mutex_lock(&work_lock);
	SHOW(old_pthread_cond_timedwait(&old, &work_lock, after(CLOCK_REALTIME, MILLISECOND)));
	pthread_t thread = start(signal_it, NULL);
	while (!signalled)
		CHECK(old_pthread_cond_wait(&old, &work_lock) == 0);
	pthread_mutex_unlock(&work_lock);
	finish(thread);
	SHOW(old_pthread_cond_broadcast(&old));
	SHOW(old_pthread_cond_destroy(&old));
	SHOW(strspn(old.beyond, "x"));
	sched_getaffinity(0, sizeof cores, &cores);
	SHOW(old_sched_setaffinity(0, &cores));
	SHOW(old_pthread_setaffinity_np(pthread_self(), &cores));
	return 0;
}
#else
int main(void)
{
	return NOT_HERE;
}
#endif
