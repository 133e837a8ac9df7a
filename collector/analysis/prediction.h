/* What a change would gain, as data. output/report/caveats.h puts it into words. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Beside each: the members of its caveat that mean something. */
enum caveat_kind {
	/* Assumptions: an inference that moved the answer. */
	CAVEAT_BACKGROUND,   /* thread: works until told to stop */
	CAVEAT_POLLING,      /* thread, stack: only polls there for another thread */
	CAVEAT_UNKNOWN_WAIT, /* thread, stack, ns: waited there, and the trace does not say why */
	CAVEAT_TIMEOUTS,     /* thread, stack, ns: its timeouts there may only have polled */
	CAVEAT_QUEUE,        /* object: a channel, or the mutex of a queue */
	CAVEAT_ORDER,        /* thread, stack: its waits need all that had happened at the mutex */
	CAVEAT_CHILDREN,     /* thread: goes on when any of its children ends */
	CAVEAT_REACTION, /* thread, stack: it is its timeouts that make another thread give way */
	CAVEAT_DEADLINE, /* thread, stack: its sleep sets the run's length */
	CAVEAT_POOL,     /* thread: its pool's jobs go to whichever worker is free */
	CAVEAT_ARRIVALS, /* clients wait for each answer, and then think as long as they did */
	CAVEAT_COUNTED,  /* object: its operations were counted, and are placed by estimate */
	CAVEAT_SAMPLES,  /* count: the CPU samples that the function's share rests on */
	CAVEAT_WINDOWS,  /* count, ns: the run is simulated in so many windows, of this total */
	/* Doubts about the recording, or about this change. */
	CAVEAT_MISS,        /* ns: simulated unchanged, the run takes this long */
	CAVEAT_FORCED,      /* count: waits that the simulation let through to keep going */
	CAVEAT_PACED,       /* thread, stack: a timer sets the run's length */
	CAVEAT_OUTSIDE,     /* thread, stack: input from outside the trace sets it */
	CAVEAT_LOST,        /* count: events */
	CAVEAT_GROUPS,      /* the lock, sync and futex groups were not all recorded */
	CAVEAT_HOSTS,       /* there are several */
	CAVEAT_UNPLACED,    /* threads were often preempted, at times that no switch records tell */
	CAVEAT_NO_SAMPLES,  /* the trace has none */
	CAVEAT_NOT_SAMPLED, /* the function is in none */
	CAVEAT_INTERRUPTED, /* the recording or the window ends before the program does */
	CAVEAT_NO_JOBS,     /* the work of the pool cannot be cut into jobs */
	CAVEAT_NO_CLIENTS,  /* no requests come from outside, so there is no load to change */
	CAVEAT_PARKED, /* an event loop's requests wait side by side, and the simulation's cannot */
	CAVEAT_FEW_THREADS, /* count: the threads, which are fewer than the cores asked for */
};

struct caveat {
	enum caveat_kind kind;
	const char *thread; /* its name, which lives as long as the trace */
	uint32_t stack, object;
	uint64_t count, ns;
};

static inline GArray *caveats_new(void)
{
	return g_array_new(false, false, sizeof(struct caveat));
}

static inline void caveats_add(GArray *caveats, struct caveat caveat)
{
	g_array_append_val(caveats, caveat);
}

static inline bool caveats_have(const GArray *caveats, enum caveat_kind kind)
{
	for (guint i = 0; i < caveats->len; i++)
		if (g_array_index(caveats, struct caveat, i).kind == kind)
			return true;
	return false;
}

/* The run as it was, and its simulation with nothing changed. */
struct baseline {
	double wall_ns, simulated_ns; /* both 0 if no thread ran */
	double cores;
	double runnable; /* the mean number of threads that had work for a core */
	bool serves;     /* the times are those of its requests, so a speed-up is of throughput */
	bool paced;      /* a timer or outside input sets its length, rather than its work */
	struct caveat pace; /* which of the two */
	GArray *doubts;     /* struct caveat: those that hold for every change */
};

struct prediction {
	double speedup;                /* NAN where weft cannot predict; `obstacle` then says why */
	double low, high;              /* the real gain lies within these */
	double p50_factor, p99_factor; /* on the times of requests; 0 if there are none */
	struct caveat obstacle;
	GArray *assumptions; /* struct caveat */
	GArray *doubts;      /* struct caveat: those about this change, beside the baseline's */
};

static inline void prediction_clear(struct prediction *prediction)
{
	g_clear_pointer(&prediction->assumptions, g_array_unref);
	g_clear_pointer(&prediction->doubts, g_array_unref);
}

typedef struct prediction Prediction;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Prediction, prediction_clear)
