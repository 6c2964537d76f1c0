/* A finished flame graph as a picture with no script in it. Each frame's figures are in its title. */
#pragma once

#include "export/formats/flame/flame.h"

int sift_flame_put_svg(struct sift_writer *w, const struct sift_flame *flame, struct sift_error *err);
