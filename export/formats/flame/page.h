/*
 * A finished flame graph as a web page that needs no other file. Another page can hold graphs too: it starts
 * with the same head, and calls siftFlame.mount(element, data) for each.
 */
#pragma once

#include "export/formats/flame/flame.h"

int sift_flame_put_page(struct sift_writer *w, const struct sift_flame *flame, struct sift_error *err);

/* The start of a page that may ask the network for nothing, up to the viewer. The head is left open. */
int sift_flame_put_head(struct sift_writer *w, const char *title, struct sift_error *err);
/* The FlameData of viewer/profile.js, as JSON that is safe inside a script element. */
int sift_flame_put_data(struct sift_writer *w, const struct sift_flame *flame, struct sift_error *err);
