/* Findings about a program that stopped, or could. */
#include "output/findings/prose.h"

enum {
	MEMBERS_NAMED = 4
};

void describe_deadlock(struct prose *prose, const struct finding *finding)
{
	const GArray *members = finding->deadlock->members;
	bool has_join = false;

	say(prose, "Deadlock: ");
	for (guint i = 0; i < MIN(members->len, MEMBERS_NAMED); i++) {
		const struct deadlock_member *member =
			&g_array_index(members, struct deadlock_member, i);
		say(prose, "%s%s", i ? "; " : "", phrase_thread(prose, member->thread_index));
		if (member->held)
			say(prose, " holds %s and", phrase_object(prose, member->held));
		say(prose, " waits for %s in %s",
		    member->wanted ? phrase_object(prose, member->wanted) : "a join",
		    phrase_site(prose, member->stack));
		has_join |= !member->wanted;
	}
	if (members->len > MEMBERS_NAMED)
		say(prose, "; and so on, round %u threads", members->len);
	say(prose, ". %s",
	    has_join            ? "Release the lock before the join."
	    : members->len == 1 ? "Release the lock before taking it again."
				: "Take these locks in one order everywhere.");
}

void describe_inversion(struct prose *prose, const struct finding *finding)
{
	const GArray *steps = finding->inversion->steps;

	say(prose, "Locks are taken in an order that could deadlock: ");
	for (guint i = 0; i < MIN(steps->len, MEMBERS_NAMED); i++) {
		const struct inversion_step *step = &g_array_index(steps, struct inversion_step, i);
		say(prose, "%s%s takes %s inside %s", i ? "; " : "",
		    phrase_site(prose, step->wanted_stack), phrase_object(prose, step->wanted),
		    phrase_object(prose, step->held));
	}
	say(prose, "%s. Take them in one order everywhere.",
	    steps->len > MEMBERS_NAMED ? "; and so on" : "");
}

void describe_hang(struct prose *prose, const struct finding *finding)
{
	const struct hang_details *hang = &finding->hang;
	uint32_t named = 0;

	say(prose, "%s seems to hang: for its last %s%s, every thread %swaited with no timeout: ",
	    finding->subject, phrase_duration(prose, hang->ns),
	    hang->unseen_ns ? " before the pause" : "",
	    hang->beside_tickers ? "that does not merely tick " : "");
	for (size_t i = 0; i < HANG_PLACES && hang->places[i].thread_count; i++) {
		const struct hang_place *place = &hang->places[i];
		say(prose, "%s%u in %s at %s", i ? "; " : "", place->thread_count,
		    call_info(place->call)->name, phrase_site(prose, place->stack));
		named += place->thread_count;
	}
	if (named < hang->thread_count)
		say(prose, "; and %u more", hang->thread_count - named);
	if (hang->unseen_ns)
		say(prose,
		    ". weft cannot tell if it went on in the %s after that, which were not "
		    "recorded",
		    phrase_duration(prose, hang->unseen_ns));
	say(prose, ". Look for a way through the code that skips the signal, post or unlock.");
}
