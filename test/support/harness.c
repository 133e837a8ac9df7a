#include "support/harness.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/*
 * A test frees nothing, so its own process is not searched for leaks. The programs that it runs
 * do not hold this function, and are.
 */
const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}

const char *built(const char *relative)
{
	g_autofree char *binary = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_build_filename(binary, "..", "..", relative, NULL);
	return g_canonicalize_filename(folder, NULL);
}

const char *source(const char *relative)
{
	static char *checkout;
	if (!checkout)
		checkout = g_get_current_dir();
	return g_build_filename(checkout, relative, NULL);
}

#define SANITIZER_LOG "sanitizer-report"

static char *scratch_folder;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	remove(path);
	return 0;
}

static void remove_scratch(void)
{
	nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch(void)
{
	if (scratch_folder)
		return scratch_folder;
	source("");
	scratch_folder = g_dir_make_tmp("weft-test-XXXXXX", NULL);
	cr_assert(scratch_folder && chdir(scratch_folder) == 0);
	atexit(remove_scratch);
	g_setenv("WEFT", built("weft"), TRUE);
	g_setenv("LIBWEFT", built("libweft.so"), TRUE);
	g_setenv("PROGRAMS", built("programs"), TRUE);
#ifdef SANITIZED
	g_setenv("ASAN_OPTIONS", g_strdup_printf("log_path=%s/" SANITIZER_LOG, scratch_folder),
		 TRUE);
#endif
	/* Else a Criterion binary among our descendants would take itself for a worker. */
	g_unsetenv("BXFI_MAP");
	return scratch_folder;
}

/* A leak only makes weft exit with 1, which a pipe hides and a test of an error expects. */
static void assert_no_sanitizer_report(const char *command)
{
	g_autofree char *pattern = g_build_filename(scratch(), SANITIZER_LOG ".*", NULL);
	char *report = NULL;
	glob_t found;

	if (glob(pattern, 0, NULL, &found) != 0)
		return;
	g_file_get_contents(found.gl_pathv[0], &report, NULL, NULL);
	cr_assert_fail("%s\n%.3000s", command, report ?: found.gl_pathv[0]);
}

enum {
	SECONDS_ALLOWED = 120,
	/* After those, timeout(1) gives the command five to clean up. */
	SECONDS_TO_END = SECONDS_ALLOWED + 6,
};

/* Reads both outputs to their ends. A process that the command left behind may never end them. */
static bool read_outputs(GPollFD outputs[2], GString *texts[2])
{
	gint64 deadline = g_get_monotonic_time() + SECONDS_TO_END * G_TIME_SPAN_SECOND;
	char bytes[1 << 16];

	while (outputs[0].fd >= 0 || outputs[1].fd >= 0) {
		gint64 left_ms = (deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
		if (left_ms <= 0)
			return false;
		if (g_poll(outputs, 2, (int)left_ms) <= 0)
			continue;
		for (int i = 0; i < 2; i++) {
			if (!outputs[i].revents)
				continue;
			ssize_t count = read(outputs[i].fd, bytes, sizeof bytes);
			if (count > 0) {
				g_string_append_len(texts[i], bytes, count);
			} else {
				close(outputs[i].fd);
				outputs[i].fd = -1;
			}
		}
	}
	return true;
}

static struct outcome run(const char *command)
{
	/* timeout(1) leads a group of its own, and ends it even if this test is killed. */
	const char *argv[] = {"timeout",
			      "--kill-after=5",
			      g_strdup_printf("%d", SECONDS_ALLOWED),
			      "bash",
			      "-c",
			      command,
			      NULL};
	GPollFD outputs[] = {{.events = G_IO_IN}, {.events = G_IO_IN}};
	GString *texts[] = {g_string_new(NULL), g_string_new(NULL)};
	GPid leader;
	int status;

	cr_assert(g_spawn_async_with_pipes(scratch(), (char **)argv, NULL,
					   G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL,
					   NULL, &leader, NULL, &outputs[0].fd, &outputs[1].fd,
					   NULL),
		  "cannot run %s", command);
	bool has_ended = read_outputs(outputs, texts);
	if (!has_ended)
		kill(-leader, SIGKILL);
	waitpid(leader, &status, 0);
	assert_no_sanitizer_report(command);
	cr_assert(has_ended, "%s\nor what it started did not end in %d s:\n%.2000s%.2000s", command,
		  SECONDS_TO_END, texts[0]->str, texts[1]->str);
	return (struct outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
				texts[0]->str, texts[1]->str};
}

static char *run_ok(const char *command)
{
	struct outcome outcome = run(command);
	cr_assert_eq(outcome.status, 0, "%s\nexited %d:\n%.2000s%.2000s", command, outcome.status,
		     outcome.out, outcome.err);
	return outcome.out;
}

#define FORMATTED(format)                                                                          \
	({                                                                                         \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		char *text = g_strdup_vprintf(format, arguments);                                  \
		va_end(arguments);                                                                 \
		text;                                                                              \
	})

struct outcome shell(const char *format, ...)
{
	return run(FORMATTED(format));
}

char *shell_ok(const char *format, ...)
{
	return run_ok(FORMATTED(format));
}

json_t *shell_json(const char *format, ...)
{
	const char *text = run_ok(FORMATTED(format));
	json_error_t error;
	json_t *json = json_loads(text, 0, &error);
	cr_assert(json, "not JSON (%s):\n%.2000s", error.text, text);
	return json;
}

void record(const char *variables, const char *program)
{
	shell_ok("WEFT_OUTPUT=t.weft %s LD_PRELOAD=$LIBWEFT $PROGRAMS/%s", variables, program);
	shell_ok("$WEFT verify t.weft");
}

json_t *record_and_report(const char *variables, const char *program)
{
	record(variables, program);
	return shell_json("$WEFT report --json t.weft");
}

double events_like(const char *pattern)
{
	return g_ascii_strtod(shell("$WEFT dump t.weft --format csv | grep -cE '%s'", pattern).out,
			      NULL);
}

json_t *member(json_t *object, const char *key)
{
	json_t *value = json_object_get(object, key);
	cr_assert(value, "no \"%s\" in %.2000s", key, json_dumps(object, JSON_ENCODE_ANY));
	return value;
}

json_t *json_find(json_t *array, const char *key, const char *value)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		json_t *item = json_array_get(array, i);
		if (g_strcmp0(json_string_value(json_object_get(item, key)), value) == 0)
			return item;
	}
	cr_assert_fail("no %s \"%s\" in %.2000s", key, value, json_dumps(array, JSON_ENCODE_ANY));
	return NULL;
}

json_t *lock_named(json_t *report, const char *name)
{
	return json_find(member(report, "locks"), "name", name);
}

double json_number_at(json_t *object, const char *key)
{
	json_t *value = json_object_get(object, key);
	cr_assert(json_is_number(value), "no number \"%s\" in %.2000s", key,
		  json_dumps(object, JSON_ENCODE_ANY));
	return json_number_value(value);
}

json_t *json_find_function(json_t *array, const char *function)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		json_t *item = json_array_get(array, i);
		json_t *frame = json_array_get(json_object_get(item, "stack"), 0);
		if (g_strcmp0(json_string_value(json_object_get(frame, "function")), function) == 0)
			return item;
	}
	cr_assert_fail("no stack in %s in %.2000s", function, json_dumps(array, JSON_ENCODE_ANY));
	return NULL;
}

void need_program(const char *name)
{
	g_autofree char *path = g_find_program_in_path(name);
	if (!path)
		cr_skip_test("%s is not installed", name);
}
