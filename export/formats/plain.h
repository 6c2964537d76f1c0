/* Values as a person reads them. */
#pragma once

#include "export/formats/writer.h"
#include "reader/base/value.h"

#define SIFT_BOLD "\033[1m"
#define SIFT_DIM "\033[2m"
#define SIFT_RED "\033[31m"
#define SIFT_GREEN "\033[32m"
#define SIFT_YELLOW "\033[33m"
#define SIFT_RESET "\033[0m"

/* For a percentage or a change: red from 5 either way, green above 0.5, and otherwise NULL. */
static inline const char *sift_color_of_size(double value)
{
	return value >= 5 || value <= -5 ? SIFT_RED : value > 0.5 || value < -0.5 ? SIFT_GREEN : NULL;
}

/* Null is "-", a list is "[a, b]", and an object is "name=value name=value", in braces if it is nested. */
void sift_put_plain(struct sift_writer *w, struct sift_value value);

/* In the unit that suits it, to three or four digits: "850 ns", "39.87 us", "1.031 s". */
void sift_put_duration(struct sift_writer *w, uint64_t ns);
/* A trace time in seconds, cut to @decimals places, with the whole seconds padded to @width. */
void sift_put_seconds(struct sift_writer *w, uint64_t ns, unsigned width, unsigned decimals);
/* With commas: "1,389". */
void sift_put_count(struct sift_writer *w, uint64_t count);
/* "1 record", "1,389 records". */
void sift_put_counted(struct sift_writer *w, uint64_t count, const char *noun);
