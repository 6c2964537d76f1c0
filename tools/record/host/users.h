#pragma once

#include <sys/types.h>

#include "reader/base/error.h"

/* The user with this name or, if there is none, this number. Returns 0 or -1. */
int sift_user_find(const char *given, uid_t *uid, struct sift_error *err);
