#include "analysis/lock_order.h"
#include "support/assertions.h"
#include "support/script.h"

static struct script *s;
static struct actor *a, *b, *c;
static struct inversions *found;

static void three_threads(void)
{
	s = script_new();
	script_run(s)->groups |= GROUP_BIT(GROUP_ORDER);
	a = script_thread(s, 0, "a", NULL);
	b = script_thread(s, 0, "b", a);
	c = script_thread(s, 0, "c", a);
}

TestSuite(lock_order, .init = three_threads);

static void search(void)
{
	struct trace *trace = script_open(s, 1000000);
	struct lock_order *order = lock_order_new(trace);
	struct timeline_observer observer = lock_order_observer(order);
	timeline_replay(trace, &TIMELINE_EVERYTHING, &observer, 1, NULL);
	found = lock_order_finish(order);
}

/* The number of locks in the only cycle, or 0. */
static guint cycle(void)
{
	search();
	cr_assert_leq(found->cycles->len, 1);
	cr_assert_not(found->incomplete);
	return found->cycles->len ? g_array_index(found->cycles, struct inversion, 0).steps->len
				  : 0;
}

static void nest_by(struct actor *actor, uint64_t time, const char *outer, enum call outer_call,
		    const char *inner, enum call inner_call)
{
	script_hold(actor, time, time + 3, outer, "outer")->call = outer_call;
	script_hold(actor, time + 1, time + 2, inner, "inner")->call = inner_call;
}

static void nest(struct actor *actor, uint64_t time, const char *outer, const char *inner)
{
	nest_by(actor, time, outer, CALL_pthread_mutex_lock, inner, CALL_pthread_mutex_lock);
}

Test(lock_order, finds_an_inversion_once)
{
	nest(a, 10, "x", "y");
	nest(b, 20, "y", "x");
	nest(c, 30, "y", "x");
	assert_number(cycle(), 2);
	const struct inversion_step *steps =
		(void *)g_array_index(found->cycles, struct inversion, 0).steps->data;
	assert_number(steps[0].wanted, steps[1].held);
	assert_number(steps[1].tid, b->tid);
	assert_number(steps[1].wanted_stack, script_stack(s, "inner"));
}

Test(lock_order, is_unavailable_without_its_group)
{
	script_run(s)->groups &= ~GROUP_BIT(GROUP_ORDER);
	nest(a, 10, "x", "y");
	nest(b, 20, "y", "x");
	search();
	cr_assert_null(found);
}

Test(lock_order, finds_dining_philosophers)
{
	enum {
		SEATS = 12
	};
	for (int i = 0; i < SEATS; i++) {
		g_autofree char *left = g_strdup_printf("forks[%d]", i);
		g_autofree char *right = g_strdup_printf("forks[%d]", (i + 1) % SEATS);
		nest(script_thread(s, 0, "philosopher", a), 10 + 10 * i, left, right);
	}
	assert_number(cycle(), SEATS);
}

Test(lock_order, the_same_code_over_an_array_is_one_inversion)
{
	for (int i = 0; i < 20 * 20; i++) {
		g_autofree char *from = g_strdup_printf("accounts[%d]", i / 20);
		g_autofree char *to = g_strdup_printf("accounts[%d]", i % 20);
		nest(a, 10 + 10 * i, from, to);
		nest(b, 15 + 10 * i, from, to);
	}
	assert_number(cycle(), 2);
}

Test(lock_order, each_step_needs_a_thread_of_its_own)
{
	nest(a, 10, "x", "y");
	nest(a, 20, "y", "x");
	nest(b, 30, "p", "q");
	nest(b, 40, "q", "r");
	nest(c, 50, "r", "p");
	assert_number(cycle(), 0);
}

Test(lock_order, a_gate_lock_makes_it_safe)
{
	script_hold(a, 9, 15, "gate", NULL);
	nest(a, 10, "x", "y");
	script_hold(b, 19, 25, "gate", NULL);
	nest(b, 20, "y", "x");
	assert_number(cycle(), 0);
}

Test(lock_order, a_gate_that_both_only_read_does_not)
{
	script_hold(a, 9, 15, "gate", NULL)->call = CALL_pthread_rwlock_rdlock;
	nest(a, 10, "x", "y");
	script_hold(b, 19, 25, "gate", NULL)->call = CALL_pthread_rwlock_rdlock;
	nest(b, 20, "y", "x");
	assert_number(cycle(), 2);
}

Test(lock_order, a_try_adds_no_edge)
{
	nest(a, 10, "x", "y");
	nest_by(b, 20, "y", CALL_pthread_mutex_lock, "x", CALL_pthread_mutex_trylock);
	assert_number(cycle(), 0);
}

Test(lock_order, a_lock_got_by_a_try_is_held_all_the_same)
{
	nest(a, 10, "x", "y");
	nest_by(b, 20, "y", CALL_pthread_mutex_trylock, "x", CALL_pthread_mutex_lock);
	assert_number(cycle(), 2);
}

Test(lock_order, two_readers_do_not_block)
{
	nest_by(a, 10, "x", CALL_pthread_rwlock_rdlock, "y", CALL_pthread_mutex_lock);
	nest_by(b, 20, "y", CALL_pthread_mutex_lock, "x", CALL_pthread_rwlock_rdlock);
	assert_number(cycle(), 0);
}

Test(lock_order, a_lock_that_is_made_again_is_new)
{
	nest(a, 10, "x", "y");
	script_call(a, 15, CALL_pthread_mutex_destroy, "x", NULL);
	nest(b, 20, "y", "x");
	assert_number(cycle(), 0);
}

Test(lock_order, threads_that_follow_one_another_cannot_meet)
{
	nest(b, 10, "x", "y");
	script_exit(b, 15);
	script_join(a, 17, 17, b);
	nest(a, 20, "x", "y");
	struct actor *later = script_thread(s, 30, "later", a);
	nest(later, 40, "y", "x");
	script_exit(later, 50);
	script_join(a, 35, 50, later);
	nest(a, 60, "x", "y");
	assert_number(cycle(), 0);
}

Test(lock_order, an_exit_without_a_join_orders_nothing)
{
	nest(b, 10, "x", "y");
	script_exit(b, 15);
	nest(script_thread(s, 30, "later", a), 40, "y", "x");
	assert_number(cycle(), 2);
}
