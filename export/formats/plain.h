/* Values as a person reads them. */
#pragma once

#include "decode/pass/tag.h"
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

/* A figure in words, as an argument for "%s": sift_duration(ns).text. It lasts until the statement ends. */
struct sift_phrase {
	char text[96];
};

/* In the unit that suits it, to three or four digits: "850 ns", "39.87 us", "1.031 s". */
struct sift_phrase sift_duration(uint64_t ns);
/* A trace time in seconds, cut to @decimals places. */
struct sift_phrase sift_seconds(uint64_t ns, unsigned decimals);
/* "1,389" */
struct sift_phrase sift_with_commas(uint64_t count);
/* "1 record", "1,389 records". */
struct sift_phrase sift_counted(uint64_t count, const char *noun);

/* The same, straight to a writer. The whole seconds are padded to @width. */
void sift_put_duration(struct sift_writer *w, uint64_t ns);
void sift_put_seconds(struct sift_writer *w, uint64_t ns, unsigned width, unsigned decimals);
void sift_put_count(struct sift_writer *w, uint64_t count);
void sift_put_counted(struct sift_writer *w, uint64_t count, const char *noun);

/* Whose a result is: the host; or for a recording, "web7 (web7.data)". */
void sift_put_tag(struct sift_writer *w, const struct sift_tag *tag);
