/*
 * Orders to end: SIGINT, SIGTERM and SIGHUP. While a measurement runs they are only noted, so that it can end
 * in good order. A reader that takes nothing could put that end off for ever, so all output that may go to
 * one passes through the outlet here. That waits for as long as it takes until an order has come, and then
 * only while the reader keeps reading and no further order comes.
 */
#pragma once

#include <signal.h>
#include <time.h>

#include "export/formats/writer.h"

/* Starts as SIFT_NO_ORDERS. It outlives the measurement, since results and errors are written after that. */
struct sift_orders {
	struct sift_outlet outlet;
	unsigned count;    /* one that comes twice, as from a terminal and a wrapper, counts once */
	int signal_number; /* of the last */
	uint64_t last_ns;

	/* If set, it is called for an order that comes in the middle of a write, and must not use that
	 * writer. */
	void (*obey)(void *context);
	void *context;

	int fd; /* is ready when an order waits to be taken; -1 unless they are caught */
	bool has_timer, has_given_up;
	timer_t timer;
};

#define SIFT_NO_ORDERS ((struct sift_orders){ .outlet.write = sift_orders_write, .fd = -1 })

static inline struct sift_orders *sift_orders_of(struct sift_outlet *outlet)
{
	return (struct sift_orders *)outlet;
}

/* Blocks the signals; the caller restores its mask after sift_orders_release(). Returns 0 or -1. */
int sift_orders_catch(struct sift_orders *orders, struct sift_error *err);
/* Takes those that wait. Returns how many have come in all. */
unsigned sift_orders_take(struct sift_orders *orders);
void sift_orders_release(struct sift_orders *orders);
void sift_orders_free(struct sift_orders *orders);

size_t sift_orders_write(struct sift_outlet *outlet, int fd, const void *bytes, size_t size);
