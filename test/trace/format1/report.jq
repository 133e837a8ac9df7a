# The part of the report that is measured, not predicted or worded.
def only($keys): with_entries(select(.key | IN($keys[])));
def sites: map(only(["stack", "wait_ns"]));
{
	schema,
	run: (.run | only(["command", "wall_ns", "events", "lost_events", "lost_kernel_events", "complete"])),
	counters: (.counters | map(only(["name", "available", "reason"]))),
	processes: (.processes | map(only(["host", "pid", "name"]))),
	threads: (.threads | map(only(["host", "pid", "tid", "name", "lifetime_ns", "running_ns",
		"preempted_ns", "blocked_ns", "switches", "migrations", "counters"]))),
	cpus: (.cpus | map(only(["host", "cpu", "busy_ns"]))),
	locks: (.locks | map(only(["id", "name", "kind", "acquisitions", "contentions", "wait_ns",
		"hold_ns", "wait_p50_ns", "wait_p99_ns", "wait_max_ns"]) +
		{waiters: (.waiters | sites), holders: (.holders | sites)})),
	waits: (.waits | map(only(["call", "count", "wait_ns", "stack"]))),
	regions: (.regions | map(only(["path", "count", "total_ns", "self_ns", "counters"]))),
	deadlocks,
	lock_order_inversions
}
