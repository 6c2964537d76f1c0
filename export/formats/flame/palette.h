/* The colours of frames, as 0xRRGGBB, for the picture and the page. All suit dark text in either theme. */
#pragma once

#include "export/formats/flame/flame.h"

struct sift_frame_look {
	const char *label;
	uint32_t dark, light; /* each frame has a shade between them, so that neighbours stand apart */
};

extern const struct sift_frame_look sift_frame_looks[SIFT_FRAME_KINDS];

/* It follows from the name, so a function looks the same in every graph. */
uint32_t sift_frame_color(const struct sift_flame_frame *frame);
/* For a legend. */
uint32_t sift_frame_kind_color(enum sift_frame_kind kind);

/* From half the share or less, through no change, to twice or more: even steps in the logarithm. */
#define SIFT_CHANGE_STEPS 9
extern const uint32_t sift_change_colors[SIFT_CHANGE_STEPS];

/* @share must not be 0. */
uint32_t sift_change_color(double share, double base_share);

/* Of sift_change_evidence(): less than chance gives one frame in twenty, and so no change to colour. */
#define SIFT_LEAST_EVIDENCE 1.92
