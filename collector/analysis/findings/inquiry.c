#include "analysis/findings/inquiry.h"

struct evidence *evidence_add(GHashTable *table, uint32_t key, enum wait_class class,
			      struct instance wait)
{
	struct evidence *evidence = pair_table_entry(table, key, sizeof(*evidence));
	uint64_t length = wait.end - wait.begin;
	evidence->many_threads |=
		evidence->count && evidence->worst.thread_index != wait.thread_index;
	if (!evidence->count++ || length > evidence->worst.end - evidence->worst.begin)
		evidence->worst = wait;
	evidence->ns += length;
	evidence->class = class;
	return evidence;
}

static int longest_first(const void *a, const void *b)
{
	const struct evidence *left = *(struct evidence *const *)a;
	const struct evidence *right = *(struct evidence *const *)b;
	return left->ns != right->ns ? compare_numbers(right->ns, left->ns)
				     : compare_numbers(left->key, right->key);
}

GPtrArray *evidence_by_time(GHashTable *table)
{
	GPtrArray *all = g_ptr_array_new();
	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, table);
	for (gpointer evidence; g_hash_table_iter_next(&iterator, &evidence, NULL);)
		g_ptr_array_add(all, evidence);
	g_ptr_array_sort(all, longest_first);
	return all;
}

const struct evidence *inquiry_evidence(const struct inquiry *inquiry, uint32_t object)
{
	static const struct evidence none = {.worst.thread_index = NO_THREAD};
	const struct evidence *found = g_hash_table_lookup(inquiry->by_object, &(uint64_t){object});
	return found ? found : &none;
}

void finding_locate(struct finding *finding, const struct frame *frame)
{
	finding->function = frame->function;
	finding->file = frame->file;
	finding->line = frame->line;
}

struct finding *inquiry_add(struct inquiry *inquiry, enum finding_kind kind, const char *subject,
			    uint32_t stack, struct instance instance)
{
	struct finding finding = {.kind = kind,
				  .subject = g_strdup(subject),
				  .delay_ns = UNMEASURED,
				  .begin = instance.begin,
				  .end = instance.end,
				  .thread_index = instance.thread_index};
	if (instance.thread_index != NO_THREAD)
		finding.tid = summary_thread(inquiry->summary, instance.thread_index)->tid;
	finding_locate(&finding, definitions_site(inquiry->definitions, stack));
	GArray *items = g_array_append_val(inquiry->findings->items, finding);
	return &g_array_index(items, struct finding, items->len - 1);
}

double inquiry_gain(const struct inquiry *inquiry, const struct change *change)
{
	return inquiry->by_delay ? 0 : predict(&inquiry->baseline, change).speedup;
}

bool inquiry_delay_matters(const struct inquiry *inquiry, uint64_t delay_ns)
{
	const struct summary *summary = inquiry->summary;
	return delay_ns > summary->totals.recorded_ns / 50 &&
	       delay_ns > summary->activity.state_ns[STATE_RUNNING] /
				  MAX((uint64_t)inquiry->model->cores, 1) / 20;
}

bool *inquiry_no_objects(const struct inquiry *inquiry)
{
	return g_new0(bool, definitions_limit(inquiry->definitions, DEFINITION_OBJECT) + 1);
}

bool stack_has_function(const struct inquiry *inquiry, uint32_t id, uint32_t depth,
			const char *function)
{
	const struct stack *stack = definitions_stack(inquiry->definitions, id);
	for (uint32_t i = 0; i < MIN(stack->depth, depth); i++)
		if (g_str_equal(definitions_frame(inquiry->definitions, stack->frames[i])->function,
				function))
			return true;
	return false;
}

bool frame_is_system(const struct frame *frame)
{
	return g_str_has_prefix(frame->file, "/usr/") || g_str_has_prefix(frame->file, "/rustc/") ||
	       g_str_has_prefix(frame->module, "/usr/lib") ||
	       g_str_has_prefix(frame->module, "/lib") || !*frame->file;
}

bool sample_delays(const struct model_sample *sample, const void *objects)
{
	return ((const bool *)objects)[sample->object];
}
