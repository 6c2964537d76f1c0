/* The words that the picture and the page have in common. */
#pragma once

#include "export/formats/flame/flame.h"

/* "1,200 samples, 300.0 ms" */
void sift_flame_put_amount(struct sift_writer *w, const struct sift_flame *flame, struct sift_weight amount);
/* The line under the title: what was measured, how much of it, and against what. */
void sift_flame_put_summary(struct sift_writer *w, const struct sift_flame *flame);
/* A function's name up to its list of parameters, if it has one. */
struct sift_text sift_without_parameters(const char *name);
/* The same, with "<…>" for each list of template arguments. */
void sift_put_short_name(struct sift_writer *w, const char *name);
