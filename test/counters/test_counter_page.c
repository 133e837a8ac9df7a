/* The read of a counter in user space, against a page that is written as the kernel writes it. */
#include "counter_page.h"
#include "timeline/timeline.h"

#include <criterion/criterion.h>

#define MS UINT64_C(1000000)
#define WIDTH_MASK ((UINT64_C(1) << 48) - 1)

static struct perf_event_mmap_page page;
static uint64_t registers[4], cycles;
static void (*interruption)(void);

static uint64_t read_counter(uint32_t index)
{
	cr_assert_lt(index, G_N_ELEMENTS(registers));
	void (*interrupt)(void) = interruption;
	interruption = NULL;
	if (interrupt)
		interrupt();
	return registers[index];
}

static uint64_t read_cycles(void)
{
	return cycles;
}

static bool read_page(struct counter_sample *sample)
{
	return counter_page_read(&page, (struct counter_instructions){read_counter, read_cycles},
				 sample);
}

/*
 * Puts the event on a register. That counts up towards its overflow, so it starts out negative.
 * The clock has two cycles to the nanosecond.
 */
static void schedule(uint32_t index, uint64_t count, uint64_t enabled, uint64_t running)
{
	const uint64_t period = UINT64_C(1) << 31;
	page.lock += 2;
	page.cap_user_rdpmc = page.cap_user_time = 1;
	page.pmc_width = 48;
	page.index = index + 1;
	registers[index] = -period & WIDTH_MASK;
	page.offset = (int64_t)(count + period);
	page.time_enabled = enabled;
	page.time_running = running;
	page.time_shift = 31;
	page.time_mult = 1U << 30;
	page.time_offset = -(cycles / 2);
}

static void run(uint64_t ns, uint64_t count)
{
	cycles += 2 * ns;
	registers[page.index - 1] = (registers[page.index - 1] + count) & WIDTH_MASK;
}

static void expect_sample(uint64_t value, uint64_t enabled, uint64_t running)
{
	struct counter_sample sample;
	cr_assert(read_page(&sample));
	cr_expect_eq(sample.value, value);
	cr_expect_eq(sample.enabled, enabled);
	cr_expect_eq(sample.running, running);
}

Test(counter_page, adds_the_register_and_the_time_since_the_update)
{
	/* After years of uptime, cycles times the multiplier no longer fit in 64 bits. */
	cycles = UINT64_C(1) << 58;
	schedule(2, 1000, 700, 500);
	run(40, 234);
	expect_sample(1234, 740, 540);
	run(10, UINT64_C(1) << 32);
	expect_sample(1234 + (UINT64_C(1) << 32), 750, 550);
}

static void move_to_another_register(void)
{
	registers[0] = 0xdeadbeef;
	schedule(3, 5000, 900, 600);
}

Test(counter_page, starts_again_after_an_update_in_the_middle)
{
	schedule(0, 1000, 700, 500);
	interruption = move_to_another_register;
	expect_sample(5000, 900, 600);
}

Test(counter_page, leaves_to_the_kernel_what_it_cannot_read)
{
	struct counter_sample sample;
	cr_expect_not(read_page(&sample));
	schedule(0, 1, 1, 1);
	page.index = 0;
	cr_expect_not(read_page(&sample));
	schedule(0, 1, 1, 1);
	page.cap_user_rdpmc = 0;
	cr_expect_not(read_page(&sample));
	schedule(0, 1, 1, 1);
	page.cap_user_time = 0;
	cr_expect_not(read_page(&sample));
}

static struct counter_delta between(struct counter_sample earlier, struct counter_sample later)
{
	const struct run_counter counter = {.source = COUNTER_READ, .value_index = 2};
	return counter_delta_between(&counter,
				     (uint64_t[]){earlier.enabled, earlier.running, earlier.value},
				     3, (uint64_t[]){later.enabled, later.running, later.value}, 3);
}

Test(counter_page, only_a_multiplexed_stretch_is_scaled_and_marked)
{
	struct counter_sample start, middle, end;
	schedule(0, 300, 90 * MS, 30 * MS);
	cr_assert(read_page(&start));
	run(25 * MS, 1000);
	cr_assert(read_page(&middle));
	/* Other events have the registers for 75 ms. */
	schedule(1, 1300, 190 * MS, 55 * MS);
	run(25 * MS, 1000);
	cr_assert(read_page(&end));

	cr_expect_eq(between(start, middle).value, 1000);
	cr_expect_not(between(start, middle).estimated);
	cr_expect_eq(between(middle, end).value, 4000);
	cr_expect(between(middle, end).estimated);
}
