/* How an analysis hands what it finds to those that need it. They sign up at their start. */
#pragma once

#include "reader/base/vec.h"

struct sift_pass;

struct sift_listener {
	int (*take)(void *state, struct sift_pass *pass, const void *item); /* returns 0 or -1 */
	void *state;
};

typedef SIFT_VEC(struct sift_listener) sift_listeners;

static inline int sift_listeners_tell(const sift_listeners *listeners, struct sift_pass *pass,
                                      const void *item)
{
	for (size_t i = 0; i < listeners->len; i++)
		if (listeners->at[i].take(listeners->at[i].state, pass, item) < 0)
			return -1;
	return 0;
}
