#include "counts.h"

#include "budget.h"
#include "hold_sample.h"
#include "log.h"
#include "slots.h"

enum {
	PROBES = 8
};

#define KEY_IDENTITY ((UINT64_C(1) << KEY_GENERATION_SHIFT) - 1)

static const uint32_t stage_entries[] = {COUNT_SLOT_ENTRIES, 1 << 12, 1 << 15, 1 << 18};

static struct count_entry *probe(const struct thread *self, uint64_t key, unsigned attempt)
{
	uint64_t hash = (key & KEY_IDENTITY) * UINT64_C(0x9e3779b97f4a7c15);
	return &self->counts[((hash >> 40) + attempt * ((hash >> 20) | 1)) & self->count_mask];
}

struct count_entry *counts_find_displaced(const struct thread *self, uint64_t key)
{
	for (unsigned attempt = 0; attempt < PROBES; attempt++) {
		struct count_entry *entry = probe(self, key, attempt);
		if (entry->key == key)
			return entry;
		if (!entry->key)
			break;
	}
	return NULL;
}

/* The old table is left as it is, for the collector to read. */
static bool grow(struct thread *self)
{
	if (self->count_stage + 1 == COUNT_OF(stage_entries))
		return false;
	struct count_entry *extension = slots_map_extension(self);
	if (!extension)
		return false;
	self->count_first_index += stage_entries[self->count_stage++];
	self->counts = extension + (self->count_first_index - COUNT_SLOT_ENTRIES);
	self->count_mask = stage_entries[self->count_stage] - 1;
	self->count_used = 0;
	return true;
}

/* The entry that has this address and call in any generation, else a free one, else a victim. */
static struct count_entry *place(struct thread *self, uint64_t key, uint32_t home)
{
	do {
		struct count_entry *entry = &self->counts[home & self->count_mask];
		for (unsigned attempt = 0; attempt <= PROBES; attempt++) {
			if (entry->key && !((entry->key ^ key) & KEY_IDENTITY))
				return entry;
			if (!entry->key && self->count_used <= self->count_mask / 2)
				return entry;
			if (!entry->key)
				break;
			entry = probe(self, key, attempt);
		}
	} while (grow(self));
	return &self->counts[home & self->count_mask];
}

static bool bind(struct thread *self, struct count_entry *entry, uint64_t key, struct record header,
		 uint64_t site)
{
	/* Relaxed: only this thread writes it. */
	uint64_t old_state = atomic_load_explicit(&entry->state, memory_order_relaxed);

	header.argument_count = 2;
	header.frame_count = 1;
	header.stack = RECORD_STACK_SITE;
	struct record *record = log_reserve(self, header, 3);
	if (!record)
		return false;
	record->body[0] = self->count_first_index + (uint64_t)(entry - self->counts);
	record->body[1] = old_state;
	record->body[2] = site;
	log_commit(self, 3);

	self->count_used += !entry->key;
	entry->key = key;
	/* Relaxed: the collector ignores the state until the binding's number is the one it knows.
	 */
	atomic_store_explicit(&entry->state, count_rebound(old_state), memory_order_relaxed);
	return true;
}

static void start_counting(struct thread *self, uint64_t now)
{
	if (!self->counts) {
		self->counts = self->slot->counts;
		self->count_mask = COUNT_SLOT_ENTRIES - 1;
	}
	hold_sample_start(self, now);
	self->is_counting = self->counts_inline = true;
}

/* To log a part of a busy thread's calls would buy nothing, so it waits until all would fit. */
static COLD void review(struct thread *self, uint64_t now)
{
	/* Acquire: the reading that the collector asks us to look at. */
	atomic_exchange_explicit(&thread_counting(self)->review_due, 0, memory_order_acquire);
	uint64_t earned = budget_earned(self), fresh_start = earned + ticks_from_us(BURST_US) / 2;
	bool is_calm = (self->calls - self->reviewed_calls) * budget_price(2) <
		       earned - self->reviewed_earned;

	self->reviewed_calls = self->calls;
	self->reviewed_earned = earned;
	if (!self->is_counting)
		return;
	if (!is_calm) {
		hold_sample_review(self, now);
		return;
	}
	self->is_counting = self->counts_inline = false;
	if (self->log_budget.spent_until > fresh_start)
		self->log_budget.spent_until = fresh_start;
}

bool counts_may_log(struct thread *self, uint64_t now, unsigned records)
{
	/* Inside a wait, only a signal handler makes calls. */
	if (recording.settings.log_everything || unlikely(self->wait.serial))
		return true;
	if (unlikely(
		    atomic_load_explicit(&thread_counting(self)->review_due, memory_order_relaxed)))
		review(self, now);
	if (self->is_counting)
		return false;
	if (unlikely(!budget_spend(self, &self->log_budget, now, records))) {
		start_counting(self, now);
		return false;
	}
	self->calls++;
	return true;
}

void counts_take(struct thread *self, const volatile void *object, enum call call,
		 enum call_result result, uint64_t site, uint64_t now)
{
	unsigned number = result == RESULT_OK ? call : BUSY_CALLS_FROM + call;
	uint64_t key = count_key((uintptr_t)object, number);
	struct count_entry *entry = place(self, key, count_home((uintptr_t)object, number));

	if (entry->key == key || bind(self, entry, key,
				      (struct record){.kind = RECORD_BIND,
						      .call = (uint8_t)call,
						      .result = result & 15,
						      .time = now,
						      .object = (uintptr_t)object},
				      site))
		counts_add(self, entry);
}
