/*
 * Two recordings of the same code may begin their stacks differently: the program was renamed, or one
 * unwinder got a frame further than the other. Then no stack of one is in the other, and all would seem new.
 */
#pragma once

#include "export/formats/flame/flame.h"

/*
 * Gives the base's stacks the thread names and outer frames that they have on the main side, which stays as
 * it is. Call it between the last stack and sift_flame_finish(). Returns 0 or -1.
 */
int sift_flame_align(struct sift_flame *flame, struct sift_error *err);
