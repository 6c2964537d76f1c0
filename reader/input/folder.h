/* Recordings that are folders: a file `data` with the header, and records in it and in data.0, data.1... */
#pragma once

#include "reader/input/input.h"

/* The path of `data` in input->folder. NULL, with @err set, if there is no such file. */
const char *sift_folder_first(struct sift_input *input, struct sift_error *err);

/* Maps the files beside @first, which is NULL for a header from standard input. A missing one is a flaw. */
int sift_folder_add_parts(struct sift_input *input, const char *first, struct sift_health *health,
                          struct sift_error *err);
