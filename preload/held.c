#include "held.h"

#include "log.h"

void held_remove(struct thread *self, uint32_t position)
{
	for (; position < self->held_count; position++)
		self->held[position] = self->held[position + 1];
	self->held_count--;
}

void held_log(struct thread *self, const volatile void *lock, uint64_t now)
{
	for (uint32_t position = 1; position <= self->held_count;) {
		struct held_lock held = self->held[position];
		if (lock && held.lock != lock) {
			position++;
			continue;
		}
		held_remove(self, position);
		log_at_site(
			self,
			(struct record){.kind = RECORD_ACQUIRE,
					.flags = FLAG_LATE,
					.call = (uint8_t)(held.site_and_call >> HELD_CALL_SHIFT),
					.time = now,
					.object = (uintptr_t)held.lock},
			held.site_and_call << 8 >> 8);
	}
}

void held_log_all(struct thread *self)
{
	if (self->held_count)
		held_log(self, NULL, ticks_now());
}
