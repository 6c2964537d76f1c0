/* Whose a result is, in words. */
#pragma once

#include "decode/pass/tag.h"
#include "export/formats/writer.h"

/* The host; or for a recording, "web7 (web7.data)". */
void sift_put_tag(struct sift_writer *w, const struct sift_tag *tag);
