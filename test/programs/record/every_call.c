/* Makes each call that weft knows, in a way that has it recorded, and checks the result. */
#include "basics.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>

#define REAL_MS(ms) ((struct timespec[]){in_ms(CLOCK_REALTIME, ms)})
#define MONOTONIC_MS(ms) CLOCK_MONOTONIC, ((struct timespec[]){in_ms(CLOCK_MONOTONIC, ms)})
#define A_MILLISECOND (&(struct timespec){0, 1000000})

static pthread_mutex_t mutex;
static pthread_cond_t condition;
static mtx_t c11_mutex;
static cnd_t c11_condition;
static int pipe_ends[2];

static void mutexes(void)
{
	static pthread_mutex_t checked_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

	CHECK(!pthread_mutex_lock(&checked_lock) && pthread_mutex_lock(&checked_lock) == EDEADLK);
	CHECK(!pthread_mutex_unlock(&checked_lock));

	CHECK(!pthread_mutex_init(&mutex, NULL));
	CHECK(!pthread_mutex_lock(&mutex) && !pthread_mutex_unlock(&mutex));
	CHECK(!pthread_mutex_timedlock(&mutex, REAL_MS(1)) && !pthread_mutex_unlock(&mutex));
	CHECK(!pthread_mutex_clocklock(&mutex, MONOTONIC_MS(1)) && !pthread_mutex_unlock(&mutex));
	CHECK(!pthread_mutex_trylock(&mutex) && pthread_mutex_trylock(&mutex) == EBUSY);
	CHECK(pthread_mutex_timedlock(&mutex, REAL_MS(1)) == ETIMEDOUT &&
	      !pthread_mutex_unlock(&mutex));

	CHECK(!mtx_init(&c11_mutex, mtx_timed) && !mtx_lock(&c11_mutex));
	CHECK(mtx_trylock(&c11_mutex) == thrd_busy &&
	      mtx_timedlock(&c11_mutex, REAL_MS(1)) == thrd_timedout);
	CHECK(!mtx_unlock(&c11_mutex));
}

static void other_locks(void)
{
	static pthread_rwlock_t rwlock;
	static pthread_spinlock_t spinlock;

	CHECK(!pthread_rwlock_init(&rwlock, NULL));
	CHECK(!pthread_rwlock_rdlock(&rwlock) && !pthread_rwlock_tryrdlock(&rwlock));
	CHECK(!pthread_rwlock_timedrdlock(&rwlock, REAL_MS(1)) &&
	      !pthread_rwlock_clockrdlock(&rwlock, MONOTONIC_MS(1)));
	CHECK(pthread_rwlock_trywrlock(&rwlock) == EBUSY);
	CHECK(pthread_rwlock_timedwrlock(&rwlock, REAL_MS(1)) == ETIMEDOUT);
	CHECK(pthread_rwlock_clockwrlock(&rwlock, MONOTONIC_MS(1)) == ETIMEDOUT);
	for (int i = 0; i < 4; i++)
		CHECK(!pthread_rwlock_unlock(&rwlock));
	CHECK(!pthread_rwlock_wrlock(&rwlock) && !pthread_rwlock_unlock(&rwlock) &&
	      !pthread_rwlock_destroy(&rwlock));

	CHECK(!pthread_spin_init(&spinlock, 0) && !pthread_spin_lock(&spinlock));
	CHECK(pthread_spin_trylock(&spinlock) == EBUSY);
	CHECK(!pthread_spin_unlock(&spinlock) && !pthread_spin_destroy(&spinlock));
}

static void *signal_both(void *unused)
{
	CHECK(!pthread_mutex_lock(&mutex) && !pthread_cond_signal(&condition) &&
	      !pthread_mutex_unlock(&mutex));
	CHECK(!mtx_lock(&c11_mutex) && !cnd_signal(&c11_condition) && !mtx_unlock(&c11_mutex));
	return unused;
}

static void conditions(void)
{
	pthread_t signaller;

	CHECK(!pthread_cond_init(&condition, NULL) && !cnd_init(&c11_condition));
	CHECK(!pthread_mutex_lock(&mutex) && !mtx_lock(&c11_mutex));
	CHECK(pthread_cond_timedwait(&condition, &mutex, REAL_MS(1)) == ETIMEDOUT);
	CHECK(pthread_cond_clockwait(&condition, &mutex, MONOTONIC_MS(1)) == ETIMEDOUT);
	CHECK(cnd_timedwait(&c11_condition, &c11_mutex, REAL_MS(1)) == thrd_timedout);
	CHECK(!pthread_create(&signaller, NULL, signal_both, NULL));
	CHECK(!pthread_cond_wait(&condition, &mutex) && !pthread_mutex_unlock(&mutex));
	CHECK(!cnd_wait(&c11_condition, &c11_mutex) && !mtx_unlock(&c11_mutex));
	CHECK(!pthread_join(signaller, NULL));
	CHECK(!pthread_cond_broadcast(&condition) && !cnd_broadcast(&c11_condition));
	CHECK(!pthread_cond_destroy(&condition) && !pthread_mutex_destroy(&mutex));
	cnd_destroy(&c11_condition);
	mtx_destroy(&c11_mutex);
}

static void nothing(void)
{
}

static void other_sync(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	static once_flag flag = ONCE_FLAG_INIT;
	pthread_barrier_t barrier;
	sem_t semaphore;
	int word = 0, pi_word = 0;

	CHECK(!pthread_barrier_init(&barrier, NULL, 1));
	int last = pthread_barrier_wait(&barrier);
	CHECK(last == PTHREAD_BARRIER_SERIAL_THREAD && !pthread_barrier_destroy(&barrier));
	CHECK(!sem_init(&semaphore, 0, 0) && !sem_post(&semaphore) && !sem_wait(&semaphore));
	CHECK(sem_trywait(&semaphore) == -1 && errno == EAGAIN);
	CHECK(sem_timedwait(&semaphore, REAL_MS(1)) == -1 && errno == ETIMEDOUT);
	CHECK(sem_clockwait(&semaphore, MONOTONIC_MS(1)) == -1 && !sem_destroy(&semaphore));
	CHECK(!pthread_once(&once, nothing));
	call_once(&flag, nothing);

	CHECK(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, A_MILLISECOND) == -1 &&
	      errno == ETIMEDOUT);
	CHECK(!syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1));
	CHECK(!syscall(SYS_futex, &word, FUTEX_CMP_REQUEUE_PRIVATE, 1, 1L, &pi_word, 0));
	CHECK(!syscall(SYS_futex, &pi_word, FUTEX_LOCK_PI_PRIVATE, 0, NULL));
	CHECK(!syscall(SYS_futex, &pi_word, FUTEX_UNLOCK_PI_PRIVATE));
}

static void scheduling(void)
{
	struct sched_param parameters = {0};
	cpu_set_t cores;

	CHECK(!sched_yield() && !sleep(0) && !usleep(1) && !nanosleep(A_MILLISECOND, NULL));
	CHECK(!clock_nanosleep(CLOCK_MONOTONIC, 0, A_MILLISECOND, NULL) &&
	      !thrd_sleep(A_MILLISECOND, NULL));
	thrd_yield();
	CHECK(!sched_getaffinity(0, sizeof cores, &cores) &&
	      !sched_setaffinity(0, sizeof cores, &cores));
	CHECK(!pthread_setaffinity_np(pthread_self(), sizeof cores, &cores));
	CHECK(!sched_setscheduler(0, SCHED_OTHER, &parameters) && !sched_setparam(0, &parameters));
	CHECK(!pthread_setschedparam(pthread_self(), SCHED_OTHER, &parameters) &&
	      !pthread_setschedprio(pthread_self(), 0));
	CHECK(!setpriority(PRIO_PROCESS, 0, nice(0)));
}

static void *return_null(void *unused)
{
	return unused;
}

static int return_seven(void *unused)
{
	(void)unused;
	return 7;
}

static void *block_for_ever(void *unused)
{
	pause();
	return unused;
}

static void threads(void)
{
	pthread_t thread;
	int value;

	CHECK(!pthread_create(&thread, NULL, return_null, NULL) && !pthread_detach(thread));
	CHECK(!thrd_create(&thread, return_seven, NULL) && !thrd_detach(thread));
	CHECK(!thrd_create(&thread, return_seven, NULL) && !thrd_join(thread, &value) &&
	      value == 7);
	CHECK(!pthread_create(&thread, NULL, block_for_ever, NULL) &&
	      pthread_tryjoin_np(thread, NULL) == EBUSY);
	CHECK(pthread_timedjoin_np(thread, NULL, REAL_MS(1)) == ETIMEDOUT);
	CHECK(pthread_clockjoin_np(thread, NULL, MONOTONIC_MS(1)) == ETIMEDOUT);
	CHECK(!pthread_cancel(thread) && !pthread_join(thread, NULL));
}

static void descriptors_and_children(void)
{
	struct epoll_event event;
	int epoll = epoll_create1(0), status;
	sigset_t none;

	sigemptyset(&none);
	CHECK(!poll(NULL, 0, 1) && !ppoll(NULL, 0, A_MILLISECOND, NULL));
	CHECK(!select(0, NULL, NULL, NULL, &(struct timeval){0, 1000}) &&
	      !pselect(0, NULL, NULL, NULL, A_MILLISECOND, NULL));
	CHECK(!epoll_wait(epoll, &event, 1, 1) && !epoll_pwait(epoll, &event, 1, 1, NULL));
	CHECK(sigtimedwait(&none, NULL, A_MILLISECOND) == -1 && errno == EAGAIN);
	CHECK(!pipe(pipe_ends) && fsync(pipe_ends[0]) == -1 && fdatasync(pipe_ends[0]) == -1);

	pid_t child = fork();
	if (child == 0)
		_exit(3);
	CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 3);
}

int main(void)
{
	mutexes();
	other_locks();
	conditions();
	other_sync();
	scheduling();
	threads();
	descriptors_and_children();
	return 0;
}
