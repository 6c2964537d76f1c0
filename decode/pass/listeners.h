/* How an analysis hands what it finds to those that need it. They sign up at their start. */
#pragma once

#include <assert.h>
#include <stddef.h>

#define SIFT_MOST_LISTENERS 16

struct sift_pass;

/* Returns 0 or -1. */
typedef int sift_take_item(void *state, struct sift_pass *pass, const void *item);

struct sift_listener {
	sift_take_item *take;
	void *state;
};

/* All zeros is empty. */
typedef struct {
	size_t len;
	struct sift_listener at[SIFT_MOST_LISTENERS];
} sift_listeners;

/* To sign up again changes nothing. */
static inline void sift_listen(sift_listeners *listeners, sift_take_item *take, void *state)
{
	for (size_t i = 0; i < listeners->len; i++)
		if (listeners->at[i].take == take && listeners->at[i].state == state)
			return;
	assert(listeners->len < SIFT_MOST_LISTENERS);
	listeners->at[listeners->len++] = (struct sift_listener){ take, state };
}

static inline int sift_listeners_tell(const sift_listeners *listeners, struct sift_pass *pass,
                                      const void *item)
{
	for (size_t i = 0; i < listeners->len; i++)
		if (listeners->at[i].take(listeners->at[i].state, pass, item) < 0)
			return -1;
	return 0;
}
