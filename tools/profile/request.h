/* The profile that a command line asks for, from the options that `report` and `diff` share. */
#pragma once

#include "decode/profile/profile.h"
#include "tools/profile/sort_keys.h"
#include "tools/session.h"

/* All zeros is ready. It must not move. */
struct sift_profile_request {
	struct sift_profile_options wanted;
	struct sift_key_columns columns;
	regex_t parent;
};

/*
 * Adds the keys of @sort, with the @usual ones if it has none or begins with a +, and then reads
 * sift_profile_options[]. Set the request's kind of profile first. Returns 0 or -1.
 */
int sift_profile_request_parse(struct sift_profile_request *request, struct sift_session *session,
                               struct sift_sort_keys *keys, const struct sift_values *sort,
                               const char *usual);
/* Has the profile filter the tasks, in place of @origin, if its shares are or may come to be of all tasks. */
void sift_profile_request_filter(const struct sift_profile_request *request, struct sift_origin *origin);
void sift_profile_request_free(struct sift_profile_request *request);

/* Takes a number from 0 to 100, with or without a %. Returns 0 or -1. */
int sift_parse_percent(struct sift_text text, const char *option, double *percent, struct sift_error *err);
