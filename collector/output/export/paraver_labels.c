#include "output/export/paraver_labels.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

static const struct {
	enum paraver_state state;
	const char *label, *colour;
} states[] = {
	{PARAVER_IDLE, "Ended", "{117,195,255}"},
	{PARAVER_RUNNING, "Running", "{0,0,255}"},
	{PARAVER_NOT_CREATED, "Not created", "{255,255,255}"},
	{PARAVER_SYNCHRONIZATION, "Synchronization", "{179,0,0}"},
	{PARAVER_SCHEDULING, "Scheduling and fork/join", "{255,255,0}"},
	{PARAVER_BLOCKED, "Blocked, unexplained", "{0,162,0}"},
	{PARAVER_IO, "I/O", "{172,174,41}"},
	{PARAVER_NOT_TRACING, "Recording paused", "{2,255,177}"},
	{PARAVER_OVERHEAD, "Stalled by weft", "{166,166,166}"},
	{PARAVER_PREEMPTED, "Preempted", "{255,144,26}"},
	{PARAVER_SLEEPING, "Sleeping", "{204,121,167}"},
};

static const char *const pthread_calls[] = {
	[0] = "Outside pthread call",
	[2] = "pthread_create",
	[3] = "pthread_join",
	[4] = "pthread_detach",
	[5] = "pthread_rwlock_wrlock",
	[6] = "pthread_rwlock_rdlock",
	[7] = "pthread_rwlock_unlock",
	[8] = "pthread_mutex_lock",
	[9] = "pthread_mutex_unlock",
	[10] = "pthread_cond_signal",
	[11] = "pthread_cond_broadcast",
	[12] = "pthread_cond_wait",
	[13] = "pthread_barrier_wait",
};

enum paraver_state paraver_state(enum thread_state state, enum wait_class class)
{
	if (state != STATE_BLOCKED)
		return state == STATE_RUNNING ? PARAVER_RUNNING : PARAVER_PREEMPTED;
	switch (class) {
	case WAIT_NONE:
		return PARAVER_BLOCKED;
	case WAIT_JOIN:
	case WAIT_YIELD:
		return PARAVER_SCHEDULING;
	case WAIT_SLEEP:
		return PARAVER_SLEEPING;
	case WAIT_IO:
		return PARAVER_IO;
	case WAIT_WEFT:
		return PARAVER_OVERHEAD;
	default:
		return PARAVER_SYNCHRONIZATION;
	}
}

/* The try, timed and C11 forms count as the plain call. */
static enum call plain_form(enum call call)
{
	const struct call_info *info = call_info(call);
	bool rwlock = info->object_kind == OBJECT_RWLOCK;
	if (info->object_kind == OBJECT_SPINLOCK)
		return CALL_none;
	switch (info->role) {
	case ROLE_LOCK:
	case ROLE_TRY_LOCK:
		return rwlock ? CALL_pthread_rwlock_wrlock : CALL_pthread_mutex_lock;
	case ROLE_READ_LOCK:
	case ROLE_TRY_READ_LOCK:
		return CALL_pthread_rwlock_rdlock;
	case ROLE_UNLOCK:
		return rwlock ? CALL_pthread_rwlock_unlock : CALL_pthread_mutex_unlock;
	case ROLE_CONDITION_WAIT:
		return CALL_pthread_cond_wait;
	case ROLE_SIGNAL:
		return CALL_pthread_cond_signal;
	case ROLE_BROADCAST:
		return CALL_pthread_cond_broadcast;
	case ROLE_JOIN:
		return CALL_pthread_join;
	default:
		if (call == CALL_thrd_create)
			return CALL_pthread_create;
		return call == CALL_thrd_detach ? CALL_pthread_detach : call;
	}
}

unsigned paraver_pthread_call(enum call call)
{
	const char *name = call_info(plain_form(call))->name;
	for (unsigned value = 1; value < G_N_ELEMENTS(pthread_calls); value++)
		if (g_strcmp0(pthread_calls[value], name) == 0)
			return value;
	return 0;
}

/* Extrae numbers a native counter by this hash of its name. */
static uint32_t murmur_hash2(const char *text)
{
	const uint32_t multiplier = 0x5bd1e995;
	size_t left = strlen(text);
	uint32_t hash = (uint32_t)left, word;
	for (; left >= sizeof(word); left -= sizeof(word), text += sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		word = GUINT32_FROM_LE(word) * multiplier;
		hash = hash * multiplier ^ (word ^ word >> 24) * multiplier;
	}
	if (left > 0) {
		word = 0;
		memcpy(&word, text, left);
		hash = (hash ^ GUINT32_FROM_LE(word)) * multiplier;
	}
	hash = (hash ^ hash >> 13) * multiplier;
	return hash ^ hash >> 15;
}

static uint32_t counter_type(const char *name)
{
	static const struct {
		const char *name;
		uint32_t type;
	} presets[] = {
		{"instructions", 42000050}, {"cycles", 42000059},
		{"cpu-cycles", 42000059},   {"L1-dcache-load-misses", 42000000},
		{"cache-misses", 42000008}, {"branch-misses", 42000046},
		{"branches", 42000055},     {"branch-instructions", 42000055},
	};
	size_t length = strcspn(name, ":");
	for (size_t i = 0; i < G_N_ELEMENTS(presets); i++)
		if (strlen(presets[i].name) == length &&
		    g_ascii_strncasecmp(presets[i].name, name, length) == 0)
			return presets[i].type;
	return 44000000 + murmur_hash2(name) % 1000000;
}

void paraver_labels_init(struct paraver_labels *labels, const struct run *run)
{
	labels->run = run;
	for (size_t i = 0; i < PARAVER_NAMES_COUNT; i++)
		labels->names[i] = export_names_new();

	/* Two counters can ask for one number, as cycles:u and cycles:k do. */
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	labels->counter_types = g_new(uint32_t, run->counters->len);
	for (guint i = 0; i < run->counters->len; i++) {
		uint32_t type = counter_type(run_counter(run, i)->name);
		for (uint32_t spare = 44000000; !g_hash_table_add(taken, GUINT_TO_POINTER(type));)
			type = spare++;
		labels->counter_types[i] = type;
	}
}

void paraver_labels_clear(struct paraver_labels *labels)
{
	for (size_t i = 0; i < PARAVER_NAMES_COUNT; i++)
		g_hash_table_unref(labels->names[i]);
	g_free(labels->counter_types);
}

char *paraver_text(const char *name)
{
	g_autofree char *printable = g_strstrip(text_printable(name));
	return g_strdup(*printable ? printable : "(unnamed)");
}

/* Writes "PREFIX NUMBER NAME" for each name, in the order of their numbers. */
static void write_names(FILE *stream, GHashTable *names, const char *prefix, uint32_t base)
{
	g_autofree const char **by_number = g_new0(const char *, g_hash_table_size(names) + 1);
	GHashTableIter iterator;
	gpointer name, number;
	g_hash_table_iter_init(&iterator, names);
	while (g_hash_table_iter_next(&iterator, &name, &number))
		by_number[GPOINTER_TO_UINT(number)] = name;
	for (uint32_t i = 1; i <= g_hash_table_size(names); i++) {
		g_autofree char *text = paraver_text(by_number[i]);
		fprintf(stream, "%s%" PRIu32 " %s\n", prefix, base + i, text);
	}
}

static void write_values(FILE *stream, GHashTable *names)
{
	fputs("VALUES\n0 End\n", stream);
	write_names(stream, names, "", 0);
}

static void write_type(FILE *stream, enum paraver_type type, const char *label)
{
	fprintf(stream, "\nEVENT_TYPE\n0 %u %s\n", type, label);
}

static void write_stack_types(FILE *stream, enum paraver_type caller, enum paraver_type sampled,
			      const char *what, GHashTable *names)
{
	fputs("\nEVENT_TYPE\n", stream);
	for (unsigned depth = 0; depth < PARAVER_STACK_DEPTH; depth++)
		fprintf(stream, "0 %u Caller %s at level %u\n0 %u Sampled %s at depth %u\n",
			caller + depth, what, depth + 1, sampled + depth, what, depth);
	write_values(stream, names);
}

static void write_states(FILE *stream)
{
	fputs("\nSTATES\n", stream);
	for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
		fprintf(stream, "%u %s\n", states[i].state, states[i].label);
	fputs("\nSTATES_COLOR\n", stream);
	for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
		fprintf(stream, "%u %s\n", states[i].state, states[i].colour);
}

static void write_calls(FILE *stream)
{
	write_type(stream, PARAVER_PTHREAD_CALL, "pthread call");
	fputs("VALUES\n", stream);
	for (unsigned value = 0; value < G_N_ELEMENTS(pthread_calls); value++)
		if (pthread_calls[value])
			fprintf(stream, "%u %s\n", value, pthread_calls[value]);

	write_type(stream, PARAVER_WAIT_CALL, "Waiting in");
	fputs("VALUES\n0 End\n", stream);
	for (unsigned call = 1; call < CALL_COUNT; call++)
		fprintf(stream, "%u %s\n", call, call_info(call)->name);
}

static void write_counters(const struct paraver_labels *labels, FILE *stream)
{
	for (guint i = 0; i < labels->run->counters->len; i++) {
		const struct run_counter *counter = run_counter(labels->run, i);
		g_autofree char *name = paraver_text(counter->name);
		if (counter->source != COUNTER_UNAVAILABLE)
			write_type(stream, labels->counter_types[i], name);
	}
	if (g_hash_table_size(labels->names[PARAVER_VALUES]) > 0) {
		fputs("\nEVENT_TYPE\n", stream);
		write_names(stream, labels->names[PARAVER_VALUES], "0 ", PARAVER_FIRST_VALUE);
	}
}

void paraver_labels_write(const struct paraver_labels *labels, FILE *stream)
{
	fputs("DEFAULT_OPTIONS\nLEVEL THREAD\nUNITS NANOSEC\n\n"
	      "DEFAULT_SEMANTIC\nTHREAD_FUNC State As Is\n",
	      stream);
	write_states(stream);
	write_calls(stream);

	write_type(stream, PARAVER_WAIT_OBJECT, "Waiting for");
	fprintf(stream, "0 %u Lock taken\n0 %u Lock released\n", PARAVER_LOCK_TAKEN,
		PARAVER_LOCK_RELEASED);
	write_values(stream, labels->names[PARAVER_OBJECTS]);
	write_type(stream, PARAVER_REGION, "Region");
	write_values(stream, labels->names[PARAVER_REGIONS]);
	write_type(stream, PARAVER_TASK, "Task");
	write_values(stream, labels->names[PARAVER_TASKS]);
	write_type(stream, PARAVER_MARK, "Mark");
	write_values(stream, labels->names[PARAVER_MARKS]);

	write_stack_types(stream, PARAVER_CALLER_FUNCTION, PARAVER_SAMPLED_FUNCTION, "function",
			  labels->names[PARAVER_FUNCTIONS]);
	write_stack_types(stream, PARAVER_CALLER_LINE, PARAVER_SAMPLED_LINE, "line",
			  labels->names[PARAVER_LINES]);
	write_counters(labels, stream);
	fputc('\n', stream);
}
