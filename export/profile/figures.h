/* The columns of figures that come before a profile's keys. */
#pragma once

#include "decode/profile/outline.h"

/* In the order shown. A set of them has a bit for each. */
enum sift_figure {
	SIFT_FIGURE_CHILDREN,
	SIFT_FIGURE_SELF,
	SIFT_FIGURE_CPU, /* beside latency, the usual share */
	SIFT_FIGURE_SAMPLES,
	SIFT_FIGURE_PERIOD,
	SIFT_FIGURES
};

#define SIFT_SHARE_FIGURES (1U << SIFT_FIGURE_CHILDREN | 1U << SIFT_FIGURE_SELF | 1U << SIFT_FIGURE_CPU)

struct sift_figure_text {
	char text[32];
	double percent; /* for its colour; 0 if it is a count */
};

/* Those of the set @figures that @profile has. */
unsigned sift_figures_of(const struct sift_profile *profile, unsigned figures);
const char *sift_figure_heading(const struct sift_profile *profile, enum sift_figure figure);
struct sift_figure_text sift_figure_of_share(double percent);
/* For the event of @row that is number @member in its group, or with 0 for its only one. */
struct sift_figure_text sift_figure_text(const struct sift_profile *profile,
                                         const struct sift_outline_row *row, size_t member,
                                         enum sift_figure figure);

static inline int sift_figure_width(enum sift_figure figure)
{
	return figure < SIFT_FIGURE_SAMPLES ? 8 : 12;
}

/* Declares @figure, and sets it to each in the set @figures. */
#define sift_figures_each(figure, figures)                                      \
	for (enum sift_figure(figure) = 0; (figure) < SIFT_FIGURES; (figure)++) \
		if ((figures) >> (figure)&1)
