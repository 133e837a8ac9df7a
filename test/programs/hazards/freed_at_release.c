/* Unmaps a mutex, a condition, a semaphore and a barrier the instant another thread lets go. */
#include "common.h"

#define ROUNDS 500

struct page {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	pthread_rwlock_t table_lock;
	pthread_barrier_t barrier;
	sem_t posted;
	_Atomic bool held;
};

static struct page *page;
static sem_t page_ready;

static void *let_go(UNUSED void *unused)
{
	for (int round = 0; round < ROUNDS; round++) {
		sem_wait(&page_ready);
		struct page *own = page;
		if (round % 4 == 0) {
			pthread_mutex_lock(&own->lock);
			own->held = true;
			pthread_cond_signal(&own->changed);
			pthread_mutex_unlock(&own->lock);
		} else if (round % 4 == 1) {
			pthread_rwlock_rdlock(&own->table_lock);
			own->held = true;
			pthread_rwlock_unlock(&own->table_lock);
		} else if (round % 4 == 2) {
			sem_post(&own->posted);
		} else {
			pthread_barrier_wait(&own->barrier);
		}
	}
	return NULL;
}

static void take_over(int round)
{
	if (round % 4 == 0) {
		pthread_mutex_lock(&page->lock);
		while (!page->held)
			pthread_cond_wait(&page->changed, &page->lock);
		pthread_mutex_unlock(&page->lock);
	} else if (round % 4 == 1) {
		while (!page->held)
			nap(1000);
		pthread_rwlock_wrlock(&page->table_lock);
		pthread_rwlock_unlock(&page->table_lock);
	} else if (round % 4 == 2) {
		sem_wait(&page->posted);
	} else {
		pthread_barrier_wait(&page->barrier);
		pthread_barrier_destroy(&page->barrier);
	}
}

int main(void)
{
	sem_init(&page_ready, 0, 0);
	pthread_t thread = start(let_go, NULL);

	for (int round = 0; round < ROUNDS; round++) {
		page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		sem_init(&page->posted, 0, 0);
		pthread_barrier_init(&page->barrier, NULL, 2);
		sem_post(&page_ready);
		take_over(round);
		/* Unlike munmap, this keeps the next round from making the address valid again. */
		mprotect(page, 4096, PROT_NONE);
	}
	finish(thread);
	return 0;
}
