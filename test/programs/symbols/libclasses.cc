/* C++ code and locks with known names. Each *_site() returns a return address inside itself. */
#include <array>
#include <condition_variable>
#include <mutex>

static volatile int after_the_call;

static __attribute__((noinline)) void *return_address()
{
	after_the_call = 0;
	return __builtin_return_address(0);
}

namespace store
{
namespace
{
struct Probe {
	__attribute__((always_inline)) void *touch(int value)
	{
		void *address = return_address();
		after_the_call = value;
		return address;
	}
};
} // namespace

struct Empty {
};
struct Guarded {
	std::mutex lock;
};
struct Queue : Empty, Guarded {
	std::condition_variable ready;
};

template <typename Key> struct Table {
	__attribute__((noinline)) void *find(const Key &key)
	{
		return Probe().touch(key);
	}
};

std::mutex big_lock;
Queue queue;
std::array<std::mutex, 4> stripes;
} // namespace store

extern "C" void *method_site()
{
	return store::Table<int>().find(1);
}

/* The nops keep a compiler from merging the two calls. */
static __attribute__((noinline)) void *lambda_site(int which)
{
	void *address = nullptr;
	auto first = [&]() __attribute__((always_inline))
	{
		__asm__ volatile("nop");
		address = return_address();
		__asm__ volatile("nop");
	};
	auto second = [&]() __attribute__((always_inline))
	{
		__asm__ volatile("nop; nop");
		address = return_address();
		__asm__ volatile("nop; nop");
	};

	which ? second() : first();
	return address;
}

extern "C" void *first_lambda_site()
{
	return lambda_site(0);
}

extern "C" void *second_lambda_site()
{
	return lambda_site(1);
}

extern "C" void *lock_number(int number)
{
	void *const locks[] = {&store::big_lock, &store::queue.lock, &store::queue.ready,
			       &store::stripes[2]};

	return locks[number];
}
