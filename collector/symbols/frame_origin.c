/* Tells the user's code from libraries, and from frames that only pass a lock or a wait on. */
#include "symbols/frames.h"

#include <fnmatch.h>
#include <glib.h>

/* Each list of globs ends in NULL. */

static const char *const runtime_modules[] = {
	"libc.so*",      "libc-2.*",
	"libpthread*",   "librt.so*",
	"librt-2.*",     "ld-linux*",
	"libstdc++.so*", "libc++.so*",
	"libc++abi*",    "libgcc_s.so*",
	"libstd-*.so",   "libweft.so",
	"libabsl_sync*", "libevent_pthreads*",
	"libtsan.so*",   "libasan.so*",
	"libgomp*",      "libomp*",
	"libiomp*",      "libmpi*",
	"libopen-pal*",  "libjvm.so",
	"[[]kernel]",    NULL,
};

/* For inlined frames, whose names may lack their namespace. */
static const char *const runtime_sources[] = {
	"*/include/c++/[0-9]*",    "*/include/c++/v1/*",    "/usr/include/*/c++/*",
	"/usr/include/*bits/*",    "*library/std/src/*.rs", "*library/core/src/*.rs",
	"*library/alloc/src/*.rs", "*/boost/thread/*",      "*/absl/synchronization/*",
	"*/parking_lot*/src/*.rs", "*/lock_api*/src/*.rs",  NULL,
};

static const char *const system_modules[] = {"/usr/lib*", "/lib*", NULL};
static const char *const system_sources[] = {"", "/usr/include/*", "/rustc/*", NULL};

static const char *const c_and_cxx_functions[] = {
	"_start",
	"std::*",
	"__gnu_cxx::*",
	"__gthread_*",
	"__libcpp_*",
	"__cxa_guard_*",
	"absl::*synchronization_internal::*",
	"absl::*base_internal::*",
	"absl::*call_once",
	"AbslInternal*",
	"boost::*mutex*",
	"boost::*_lock*",
	"boost::lock*",
	"boost::condition*",
	"boost::posix::*",
	"boost::detail::interruption_checker*",
	"boost::this_thread::*",
	"boost::thread::join*",
	"boost::barrier::*",
	"boost::call_once",
	NULL,
};

/* Not all of core:: and alloc::, which a C++ program may have too. */
static const char *const rust_functions[] = {
	"core::ptr::*",       "core::mem::*",        "core::ops::*",   "core::sync::*",
	"core::option::*",    "core::result::*",     "alloc::sync::*", "alloc::boxed::*",
	"parking_lot::*",     "parking_lot_core::*", "lock_api::*",    "crossbeam_channel::*",
	"crossbeam_utils::*", "once_cell::*",        "__rust_try",     NULL,
};

static const char *const glib_functions[] = {
	"g_mutex_*",     "g_rec_mutex_*",  "g_rw_lock_*",     "g_cond_*",  "g_once_*",
	"g_bit_lock*",   "g_bit_unlock",   "g_pointer_bit_*", "g_futex_*", "g_async_queue_*",
	"g_thread_join", "g_thread_yield", "g_usleep",        "g_poll",    NULL,
};

static const char *const libuv_functions[] = {
	"uv_mutex_*",   "uv_rwlock_*", "uv_cond_*",      "uv_sem_*", "uv__sem_*",
	"uv_barrier_*", "uv_once",     "uv_thread_join", "uv_sleep", NULL,
};

static const char *const python_functions[] = {
	"PyThread_*", "PyMUTEX_*",       "PyCOND_*",       "PyMutex_*",
	"_PyMutex_*", "_PyParkingLot_*", "_PySemaphore_*", NULL,
};

/* What the JVM generates for itself, and Java's own locks, as its perf map calls them. */
static const char *const jvm_stubs[] = {"Interpreter",
					"_*_Java",
					"* stub",
					"StubRoutines*",
					"*Blob",
					"I2C/C2I*",
					"* jdk.internal.misc.Unsafe.park*",
					"* java.util.concurrent.locks.*",
					"* java.lang.Object.wait*",
					"* java.lang.Thread.sleep*",
					NULL};

/* The last word of a type that is a primitive or its guard: the "Lock" of ReaderMutexLock. */
static const char *const primitive_words[] = {
	"mutex",   "lock",     "rwlock",  "spinlock",     "guard",     "locker",
	"unlock",  "unlocker", "condvar", "cond",         "condition", "semaphore",
	"barrier", "latch",    "futex",   "notification", NULL,
};

/* The words that a primitive's own methods are made of: TryLockShared, wait_until. */
static const char *const method_words[] = {
	"lock",      "unlock",    "try",       "trylock", "read",         "reader",   "write",
	"writer",    "shared",    "exclusive", "acquire", "release",      "wait",     "timed",
	"timedwait", "await",     "signal",    "notify",  "broadcast",    "post",     "wake",
	"all",       "one",       "for",       "until",   "when",         "with",     "timeout",
	"deadline",  "slow",      "loop",      "common",  "impl",         "internal", "contended",
	"block",     "drop",      "new",       "init",    "notification", "arrive",   "and",
	"without",   "safepoint", "check",     NULL,
};

/* fnmatch() is slow, and most texts lack the glob's first plain part. */
static bool may_match(const char *glob, const char *text)
{
	if (*glob == '*' || *glob == '?')
		return memmem(text, strlen(text), glob + 1, strcspn(glob + 1, "*?["));
	return *glob == '[' || (*glob == *text && strncmp(glob, text, strcspn(glob, "*?[")) == 0);
}

static bool matches_any(const char *const *globs, const char *text)
{
	for (; text && *globs; globs++)
		if (may_match(*globs, text) && fnmatch(*globs, text, FNM_NOESCAPE) == 0)
			return true;
	return false;
}

/* "RWMutex" gives "rw" and "mutex"; "try_lock" gives "try" and "lock". */
static char **split_words(const char *name)
{
	g_autoptr(GString) words = g_string_new(NULL);

	for (const char *at = name; *at; at++) {
		if (at > name && g_ascii_isupper(*at) && at[-1] != '_' &&
		    (g_ascii_islower(at[-1]) || g_ascii_islower(at[1])))
			g_string_append_c(words, '_');
		g_string_append_c(words, g_ascii_tolower(*at));
	}
	return g_strsplit(words->str, "_", -1);
}

static bool is_primitive_type(const char *type)
{
	g_auto(GStrv) words = split_words(type);
	guint count = g_strv_length(words);

	if (count > 1 &&
	    (g_str_equal(words[count - 1], "var") || g_str_equal(words[count - 1], "variable") ||
	     g_str_equal(words[count - 1], "impl") || g_str_equal(words[count - 1], "base")))
		count--;
	return count > 0 && g_strv_contains(primitive_words, words[count - 1]);
}

static bool is_primitive_method(const char *type, const char *method)
{
	if (g_str_equal(method + (*method == '~'), type))
		return true;
	g_auto(GStrv) words = split_words(method);

	for (char **word = words; *word; word++)
		if (**word && !g_strv_contains(method_words, *word))
			return false;
	return true;
}

/* Mutex::Lock, MutexLock::MutexLock or CondVar::Wait, in whatever namespace. */
static bool belongs_to_primitive(const char *name)
{
	g_auto(GStrv) parts = g_strsplit(name, "::", -1);
	guint count = g_strv_length(parts);

	return count >= 2 && is_primitive_type(parts[count - 2]) &&
	       is_primitive_method(parts[count - 2], parts[count - 1]);
}

static bool is_wrapper(const struct frame *frame)
{
	const char *slash = frame->module ? strrchr(frame->module, '/') : NULL;

	if (matches_any(runtime_modules, slash ? slash + 1 : frame->module) ||
	    matches_any(runtime_sources, frame->file))
		return true;
	if (frame->module && g_str_has_prefix(frame->module, "/tmp/perf-"))
		return matches_any(jvm_stubs, frame->function);
	g_autofree char *name = function_qualified_name(frame->function ?: "");
	return matches_any(c_and_cxx_functions, name) || matches_any(rust_functions, name) ||
	       matches_any(glib_functions, name) || matches_any(libuv_functions, name) ||
	       matches_any(python_functions, name) || belongs_to_primitive(name);
}

enum frame_origin frame_origin(const struct frame *frame)
{
	if (is_wrapper(frame))
		return FRAME_WRAPPER;
	bool of_system = matches_any(system_modules, frame->module) ||
			 (matches_any(system_sources, frame->file) &&
			  !(frame->module && g_str_has_prefix(frame->module, "/tmp/perf-")));
	return of_system ? FRAME_LIBRARY : FRAME_USER;
}
