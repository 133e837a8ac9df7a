#include "timeline/team_runs.h"

#include "timeline/thread.h"

void team_runs_call(struct thread *thread, const struct event *event)
{
	struct thread_team *team = &thread->team;

	if (event->call == CALL_omp_parallel) {
		team->begin = team->depth++ ? team->begin : event->time;
		return;
	}
	struct team_run run = {&thread->info, team->begin, event->time, event->object,
			       !team->depth};
	team->depth -= team->depth > 0;
	if (!team->depth)
		PUBLISH(thread, team_run, &run);
}

void team_runs_abandon(struct thread *thread, uint64_t time)
{
	struct team_run run = {&thread->info, thread->team.begin, time, .is_cut = true};

	if (thread->team.depth)
		PUBLISH(thread, team_run, &run);
	thread->team.depth = 0;
}
