/* A C++ plug-in that unwinds through wrappers: by exception, cancellation and pthread_exit. */
#include "common.h"

#include <execinfo.h>
#include <mutex>

struct Witness {
	~Witness()
	{
		puts("unwound");
	}
};

static void *sleep_until_cancelled(void *)
{
	Witness witness;
	sleep(100);
	return nullptr;
}

static void *leave(void *)
{
	Witness witness;
	pthread_exit(nullptr);
}

extern "C" void run()
{
	static std::once_flag once;
	void *frames[8];

	pthread_t thread = start(sleep_until_cancelled, nullptr);
	pthread_cancel(thread);
	SHOW(finish(thread));
	finish(start(leave, nullptr));
	try {
		/* Before glibc 2.34, the second try would hang without weft too. */
		if (__GLIBC_PREREQ(2, 34))
			std::call_once(once, [] { throw 7; });
	} catch (int thrown) {
		SHOW(thrown);
	}
	std::call_once(once, [] { puts("second try"); });
	SHOW(backtrace(frames, 8) > 2);
	contend(&work_lock, wait_for_lock);
}
