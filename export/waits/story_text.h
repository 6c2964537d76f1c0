/* A story in words. */
#pragma once

#include "export/formats/writer.h"
#include "offcpu/why/story.h"

void sift_story_put_text(struct sift_writer *w, const struct sift_story *story, bool color);
