#include "counts.h"

#include "budget.h"
#include "log.h"
#include "slots.h"

enum {
	PROBES = 8,
	SAMPLE_PERIOD_MIN = 512,
	SAMPLE_PERIOD_SPREAD = 1024, /* random, so that it falls in step with no loop */
	REVIEW_MIN_CALLS = 64,
	LEAN_US = 300000,
	MARKED_STAGES = 2,
	MARK_EVERY_US_PER_ENTRY = 8,
};

#define KEY_MARK (UINT64_C(1) << KEY_MARK_SHIFT)
#define KEY_IDENTITY (KEY_MARK - 1)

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

/*
 * A lock that this busy thread seldom takes would seldom be the thousandth, and its long holds
 * would go untimed. So every entry is marked now and then, and its next call is logged.
 */
static void mark_entries(struct thread *self, uint64_t now)
{
	if (self->count_stage >= MARKED_STAGES ||
	    now - self->marked_at <
		    ticks_from_us((uint64_t)MARK_EVERY_US_PER_ENTRY * self->count_mask))
		return;
	self->marked_at = now;
	for (uint32_t i = 0; i <= self->count_mask; i++)
		if (self->counts[i].key)
			self->counts[i].key |= KEY_MARK;
}

static void begin_period(struct thread *self, uint64_t now)
{
	if (!self->counts) {
		self->counts = self->kept.slot->counts;
		self->count_mask = COUNT_SLOT_ENTRIES - 1;
		self->random = self->tid;
	}
	self->random = self->random * UINT64_C(6364136223846793005) + 1;
	self->counting_period =
		SAMPLE_PERIOD_MIN + (int32_t)((self->random >> 40) % SAMPLE_PERIOD_SPREAD);
	self->countdown = self->counting_period;
	self->counting_since = now;
	mark_entries(self, now);
}

void counts_review(struct thread *self, uint64_t now)
{
	uint64_t calls = (uint64_t)(self->counting_period - self->countdown);

	if (calls < REVIEW_MIN_CALLS)
		calls = REVIEW_MIN_CALLS;
	if ((now - self->counting_since) * LOGGED_CALLS_PER_MS >
	    calls * recording.settings.ticks_per_ms)
		self->counting_period = self->countdown = 0;
}

/*
 * A busy thread that was preempted looks as if it had slowed down. Logging a part of its calls
 * would buy nothing, so it gets its full budget back only when it has been calm for a while.
 */
static bool may_log(struct thread *self, uint64_t now)
{
	if (now < self->lean_until)
		return budget_take(&self->lean_budget, now, LEAN_CALLS_PER_MS, LEAN_CALLS_BURST);
	return budget_allows_logging(self, now);
}

enum treatment counts_treat(struct thread *self, const volatile void *object, enum call call,
			    enum call_result result, uint64_t site, uint64_t now)
{
	/* Inside a wait, the countdown is put aside. */
	if (unlikely(self->wait.serial))
		return TREATMENT_LOG;
	if (self->counting_period && self->countdown <= 0) {
		counts_review(self, now);
		if (self->counting_period) {
			self->lean_until = now + ticks_from_us(LEAN_US);
			begin_period(self, now);
			return TREATMENT_SAMPLE;
		}
	}
	if (!self->counting_period) {
		if (likely(may_log(self, now)))
			return TREATMENT_LOG;
		begin_period(self, now);
	}

	unsigned number = result == RESULT_OK ? call : BUSY_CALLS_FROM + call;
	uint64_t key = count_key((uintptr_t)object, number);
	struct count_entry *entry = place(self, key, count_home((uintptr_t)object, number));
	bool is_due = entry->key != key && self->count_stage < MARKED_STAGES;

	if (entry->key == (key | KEY_MARK))
		entry->key = key;
	else if (entry->key != key && !bind(self, entry, key,
					    (struct record){.kind = RECORD_BIND,
							    .call = (uint8_t)call,
							    .result = result & 15,
							    .time = now,
							    .object = (uintptr_t)object},
					    site))
		return TREATMENT_COUNTED;
	if (is_due && budget_allows_logging(self, now)) {
		self->countdown--;
		return TREATMENT_SAMPLE;
	}
	counts_add(self, entry);
	return TREATMENT_COUNTED;
}
