/* Which frame is the site of a stack. */
#include "support/script.h"
#include "symbols/frames.h"

#include <criterion/criterion.h>

static bool is_wrapper_at(const char *function, const char *file, const char *module)
{
	return frame_is_wrapper(
		&(struct frame){.function = function, .file = file, .module = module});
}

static bool is_wrapper(const char *function)
{
	return is_wrapper_at(function, "", "/app");
}

Test(wrappers, libraries_and_primitives_are_skipped)
{
	const char *const names[] = {
		"__gthread_mutex_lock",
		"std::mutex::lock()",
		"void std::condition_variable::wait<f::{lambda()#1}>(std::unique_lock<M>&)",
		"__gnu_cxx::__scoped_lock::__scoped_lock",
		"std::sys::unix::locks::futex_mutex::Mutex::lock_contended",
		"<std::sync::mutex::MutexGuard<T> as core::ops::drop::Drop>::drop",
		"core::ptr::drop_in_place<std::sync::MutexGuard<u64>>",
		"parking_lot::raw_mutex::RawMutex::lock_slow",
		"absl::lts_20220623::Mutex::LockSlowLoop",
		"absl::debian3::synchronization_internal::Waiter::Wait",
		"boost::unique_lock<boost::mutex>::lock",
		"g_mutex_lock_slowpath",
		"uv_cond_wait",
		"PyThread_acquire_lock_timed",
		"rocksdb::port::Mutex::Lock()",
		"rocksdb::port::RWMutex::ReadLock",
		"rocksdb::InstrumentedCondVar::TimedWaitInternal(unsigned long)",
		"leveldb::MutexLock::~MutexLock()",
		"(anonymous namespace)::SpinLock::try_lock",
		"v8::base::ConditionVariable::WaitFor",
		"QMutexLocker<QMutex>::QMutexLocker",
	};

	for (size_t i = 0; i < sizeof names / sizeof *names; i++)
		cr_expect(is_wrapper(names[i]), "%s", names[i]);
	cr_expect(is_wrapper_at("call_once", "library/core/src/ops/function.rs", ""));
	cr_expect(is_wrapper_at("fputs", "", "/lib/libc.so.6"));
	cr_expect(is_wrapper_at("lock", "/usr/include/c++/12/bits/std_mutex.h", ""));
}

Test(wrappers, the_program_s_own_functions_are_not)
{
	const char *const names[] = {
		"worker",
		"take_lock_twice",
		"lock",
		"wait",
		"mutex_test",
		"g_state_update",
		"",
		"Cache::lock",
		"Clock::wait",
		"Block::release",
		"LockManager::acquire",
		"Mutex::rebuild_cache",
		"Queue<std::mutex>::push",
		"Deadlock::Deadlock",
		"std::string render(std::mutex&)",
		"std::vector<int, A<int> > app::collect<int>()",
		"<app::Job as core::ops::drop::Drop>::drop",
		"stdout_writer",
		"Mutex::operator<",
		"core::Engine::run",
		"alloc::Arena::grow",
		"main::{lambda()#1}::operator()() const",
	};

	for (size_t i = 0; i < sizeof names / sizeof *names; i++)
		cr_expect_not(is_wrapper(names[i]), "%s", names[i]);
	cr_expect_not(is_wrapper_at("run", "/home/me/library/core/src/run.c", "/app"));
	cr_expect_not(is_wrapper_at("run", "/home/me/include/c++/run.h", "/app"));
}

Test(wrappers, the_site_is_the_first_other_frame_or_else_the_innermost)
{
	struct script *script = script_new();
	uint32_t mixed = script_stack(script, "std::mutex::lock < put src/cache.cc:12 < main");
	uint32_t all = script_stack(script, "g_mutex_lock < g_async_queue_pop");
	const struct definitions *definitions = trace_definitions(script_open(script, 0));

	cr_assert_str_eq(frame_describe(definitions_site(definitions, mixed)), "put (cache.cc:12)");
	cr_assert_str_eq(frame_describe(definitions_site(definitions, all)), "g_mutex_lock");
	cr_assert_str_empty(definitions_site(definitions, 0)->function);
}

Test(function_names, a_typed_name_matches_whole_scopes_only)
{
	cr_expect(function_matches("parse.part.0", "parse"));
	cr_expect(function_matches("json::Reader::parse(char const*)", "Reader::parse"));
	cr_expect(function_matches("(anonymous namespace)::parse(int)", "parse"));
	cr_expect(function_matches("void Tree<int>::walk<bool>(bool)", "walk"));
	cr_expect(function_matches("ns::Tree<int>::walk", "Tree<int>::walk"));
	cr_expect(function_matches("parse(int)::{lambda()#1}::operator()", "parse"));
	cr_expect(function_matches("<app::Job as core::ops::drop::Drop>::drop", "Job::drop"));
	cr_expect(function_matches("Pool::operator new", "operator new"));
	cr_expect(function_matches("libz.so.1+0x40", "libz.so.1+0x40"));
	cr_expect_not(function_matches("libz.so.1+0x40", "libz"));
	cr_expect_not(function_matches("ns::Tree<long>::walk", "Tree<int>::walk"));
	cr_expect_not(function_matches("parse_all", "parse"));
	cr_expect_not(function_matches("reparse", "parse"));
	cr_expect_not(function_matches("run(json::parse)", "parse"));
	cr_expect_not(function_matches("json::parse()", "json"));
}

Test(frames, code_without_a_source_counts_as_a_library)
{
	struct frame frame = {.function = "work", .file = "", .module = "/home/app"};

	cr_assert_eq(frame_origin(&frame), FRAME_LIBRARY);
	frame.file = "work.c";
	cr_assert_eq(frame_origin(&frame), FRAME_USER);
}
