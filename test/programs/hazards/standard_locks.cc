/* Waits for a std::mutex from two functions, through the library's inlined wrappers. */
#include "common.h"

#include <future>
#include <mutex>
#include <thread>

namespace shop
{
std::mutex till;
volatile int coins;

APART void *pay(void *)
{
	std::lock_guard<std::mutex> guard(till);
	coins = 1;
	return nullptr;
}

APART void *refund(void *)
{
	std::unique_lock<std::mutex> guard(till);
	coins = 0;
	return nullptr;
}
} // namespace shop

int main()
{
	contend(shop::till.native_handle(), shop::pay);
	contend(shop::till.native_handle(), shop::refund);
	auto answer = std::async(std::launch::async, [] {
		std::this_thread::sleep_for(std::chrono::milliseconds(10));
		return 42;
	});
	printf("%d\n", answer.get());
	return 0;
}
