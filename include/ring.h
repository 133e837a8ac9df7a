/*
 * A thread's ring: one writer in the program, one reader in the collector, no lock.
 *
 * Positions only grow, and are taken modulo the size, a power of two. A record never wraps: a
 * RECORD_SKIP fills the end. A writer that finds its ring empty starts over at the front, so a
 * thread that logs little touches only its first pages however long it runs.
 */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Where a kind has arguments, an enum below names them or its comment lists them. */
enum record_kind {
	RECORD_SKIP,   /* only its first word is there */
	RECORD_START,  /* a ring's first. object: the pthread_t */
	RECORD_CREATE, /* about to start a thread or fork. object: the entry function */
	RECORD_EXIT,
	RECORD_EXEC,     /* about to; again with RESULT_FAILED if it came back */
	RECORD_NAME,     /* object: a pthread_t, or 0 for this thread. text */
	RECORD_MODULE,   /* object: the load bias. text: the path */
	RECORD_UNLOADED, /* after dlclose. object: how many this image has made */
	RECORD_REQUEST,  /* call: enum request. Answered in the slot. */
	RECORD_NOTICE,   /* call: enum notice */
	RECORD_ACQUIRE,
	RECORD_RELEASE,
	/* For I/O the object is an endpoint. FLAG_LATE: it was in the slot first, and the collector
	 * may have announced it. */
	RECORD_WAIT_BEGIN,
	RECORD_WAIT_END, /* FLAG_WAITED: it now holds the lock. object: a child's pid */
	RECORD_CALL,     /* argument: its value */
	RECORD_BIND, /* a count entry now counts this call. arguments: its index, its old state */
	RECORD_COUNTERS,  /* object: the pthread_t they are of, or 0. arguments: a reading */
	RECORD_USAGE,     /* arguments: CPU ns, run queue ns, voluntary and involuntary switches */
	RECORD_ALLOCATOR, /* object: likewise. arguments: calls, bytes, ticks */
	RECORD_REGION_BEGIN, /* text */
	RECORD_REGION_END,
	RECORD_MARK,       /* text */
	RECORD_VALUE,      /* object: the value. text */
	RECORD_TASK_BEGIN, /* object: the id. text */
	RECORD_TASK_END,
	RECORD_TASK_DEPENDS, /* object: the id. argument: the earlier id */
	RECORD_OBJECT_NAME,  /* text */
	RECORD_IGNORE,
	RECORD_LOST,     /* object: how many so far */
	RECORD_STALL,    /* object: ticks */
	RECORD_ENDPOINT, /* object: its id. call: enum endpoint_origin. struct endpoint_details */
	RECORD_TRANSFER, /* object: an endpoint. flags: enum transfer_action. argument: amount */
	RECORD_EPOLL_WATCH, /* object: an endpoint. arguments: the epoll's id, the event's data */
	RECORD_SAMPLE,      /* see enum sample_argument */
	RECORD_KIND_COUNT
};

enum wait_argument {
	WAIT_TIMEOUT, /* in ns */
	WAIT_MUTEX,   /* a condition's */
	WAIT_AMOUNT,  /* how much it sends */
	WAIT_ARGUMENT_COUNT
};

/* Of a RECORD_WAIT_END, for a signal wait or for I/O. */
enum end_argument {
	END_VALUE,    /* the signal; or an enum readiness, in two bits for each of END_READY */
	END_EPOLL,    /* its id, if END_READY are the data of its events rather than endpoints */
	END_FOR_ROOM, /* a bit for each of END_READY */
	END_READY,
	END_ARGUMENT_MAX = END_READY + 4
};

enum start_argument {
	START_HOW, /* enum thread_origin */
	START_IMAGE,
	START_PID,
	START_TID,
	START_PID_NAMESPACE, /* its inode if it is not the collector's, else 0 */
	START_CREATOR_SLOT,  /* for ORIGIN_CREATED */
	START_PARENT_PID,
	START_PARENT_IMAGE, /* for ORIGIN_FORKED */
	START_ARGUMENT_COUNT
};

/* For START_PID_NAMESPACE, from a process that has no /proc to ask. */
#define SOME_PID_NAMESPACE UINT64_MAX

enum thread_origin {
	ORIGIN_LOADED, /* the library has just been loaded */
	ORIGIN_FORKED,
	ORIGIN_CREATED, /* through our wrapper */
	ORIGIN_ADOPTED, /* some other way */
};

enum request {
	REQUEST_CATCH_UP, /* the collector is to look at this process before it changes */
	REQUEST_LEAVE,
	REQUEST_PAUSE,
	REQUEST_RESUME,
};

enum notice {
	NOTICE_NO_COUNTERS, /* object: errno */
	NOTICE_COUNTERS_CLOSED,
	NOTICE_SANDBOXED,
	NOTICE_EXITING, /* object: the status */
};

enum record_stack {
	RECORD_STACK_NONE,
	RECORD_STACK_SITE,
	RECORD_STACK_WHOLE,
	RECORD_STACK_CUT,
	RECORD_STACK_COPIED, /* the tail is a struct unwind_frame and the stack from its sp up */
	/* The first frame is the name of one of the thread's kept stacks. Any others are what
	 * that is from now on. */
	RECORD_STACK_KEPT,
};

/* A kept stack's name is its number, and a flag. */
enum {
	KEPT_STACK_COUNT = 8,
	KEPT_STACK_WHOLE = KEPT_STACK_COUNT,
};

struct record {
	uint16_t words; /* its whole size, in units of 8 bytes */
	uint8_t kind, call, flags;
	uint8_t result : 4, stack : 4;
	uint8_t argument_count, frame_count;
	uint64_t time; /* ticks */
	uint64_t object;
	/*
	 * Arguments, return addresses, then the tail: text or a stack copy. With `[]`, GCC would
	 * copy each header through memory, and stall on what it has just stored in bytes.
	 */
	uint64_t body[0];
};

enum {
	RECORD_HEADER_WORDS = sizeof(struct record) / 8,
	RECORD_MAX_TEXT = 1023,
	RING_RESTART_BYTES = 8 << 10,
};

struct ring_positions {
	alignas(64) _Atomic uint64_t head;
	_Atomic uint64_t restart; /* where the writer last started over */
	alignas(64) _Atomic uint64_t tail;
};

/* The writer's own copy, so that nothing in shared memory can steer its stores. */
struct ring_writer {
	struct ring_positions *positions;
	unsigned char *bytes;
	uint64_t size, head, restart;
};

static inline __attribute__((always_inline)) uint64_t ring_used(const struct ring_writer *ring)
{
	/* Acquire: the reader has copied out all that is below the tail before we overwrite it. */
	uint64_t tail = atomic_load_explicit(&ring->positions->tail, memory_order_acquire);
	return ring->head - (tail > ring->restart ? tail : ring->restart);
}

/* Room for a record of at most half the ring, which must then be committed; NULL when full. */
static inline __attribute__((always_inline)) struct record *
ring_reserve(struct ring_writer *ring, uint64_t used, uint64_t bytes)
{
	uint64_t offset = ring->head & (ring->size - 1);
	uint64_t to_end = ring->size - offset;

	if (__builtin_expect(used == 0 && offset > RING_RESTART_BYTES, 0)) {
		ring->head = ring->restart = ring->head + to_end;
		/* Relaxed: the commit's release of the head publishes it. */
		atomic_store_explicit(&ring->positions->restart, ring->head, memory_order_relaxed);
		return (struct record *)ring->bytes;
	}
	if (__builtin_expect(bytes > to_end, 0)) {
		if (used > ring->size - to_end - bytes)
			return NULL;
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): never unmapped */
		*(uint64_t *)(ring->bytes + offset) = to_end / 8;
		ring->head += to_end;
		return (struct record *)ring->bytes;
	}
	return used > ring->size - bytes ? NULL : (struct record *)(ring->bytes + offset);
}

static inline void ring_commit(struct ring_writer *ring, uint64_t bytes)
{
	ring->head += bytes;
	/* Release: a reader that sees this head sees the whole record. */
	atomic_store_explicit(&ring->positions->head, ring->head, memory_order_release);
}

_Static_assert(RECORD_SKIP == 0 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
	       "a skip is written as one word");
