/* The distinct values of a column chunk, for its pages to refer to by index. All zeros is empty. */
#pragma once

#include "export/formats/writer.h"
#include "reader/base/intern.h"

struct sift_parquet_dictionary {
	struct sift_writer page; /* the values in order of arrival, as the plain encoding has them */
	size_t count;
	struct sift_map numbers; /* to their indexes, which are in the arena */
	struct sift_arena arena;
	struct sift_intern texts;
};

/*
 * Both set @indexes to those of the values, and add any that are new. They return 1, or -1 when out of
 * memory. The first returns 0 if so many are new that a dictionary does not pay; look up no more after that.
 */
int sift_parquet_look_up_numbers(struct sift_parquet_dictionary *dictionary, const uint64_t *values,
                                 size_t count, uint64_t *indexes);
/* The values are @ranges of @bytes. If @is_text, the page gets them as valid UTF-8. */
int sift_parquet_look_up_bytes(struct sift_parquet_dictionary *dictionary, const char *bytes, bool is_text,
                               const uint64_t *ranges, size_t count, uint64_t *indexes);

/* The least and the greatest of a dictionary of bytes that is not empty. They point into its page. */
void sift_parquet_dictionary_bounds(const struct sift_parquet_dictionary *dictionary, struct sift_text *least,
                                    struct sift_text *most);
/* Roughly how many bytes of memory it takes. */
size_t sift_parquet_dictionary_size(const struct sift_parquet_dictionary *dictionary);
/* Leaves it empty. */
void sift_parquet_dictionary_free(struct sift_parquet_dictionary *dictionary);
