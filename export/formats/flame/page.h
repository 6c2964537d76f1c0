/*
 * A finished flame graph as a web page that needs no other file. Another page can hold graphs too: it puts
 * the viewer in its head, and calls siftFlame.mount(element, data) for each.
 */
#pragma once

#include "export/formats/flame/flame.h"

int sift_flame_put_page(struct sift_writer *w, const struct sift_flame *flame, struct sift_error *err);

/* A style element and a script element. */
void sift_flame_put_viewer(struct sift_writer *w);
/* The FlameData of viewer/profile.js, as JSON that is safe inside a script element. */
int sift_flame_put_data(struct sift_writer *w, const struct sift_flame *flame, struct sift_error *err);
