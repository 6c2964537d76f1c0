#include "export/profile/figures.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "export/formats/digits.h"

unsigned sift_figures_of(const struct sift_profile *profile, unsigned figures)
{
	if (!profile->options.children)
		figures &= ~(1U << SIFT_FIGURE_CHILDREN);
	if (!profile->options.of_latency)
		figures &= ~(1U << SIFT_FIGURE_CPU);
	return figures ? figures : 1U << SIFT_FIGURE_SELF;
}

const char *sift_figure_heading(const struct sift_profile *profile, enum sift_figure figure)
{
	static const char *const headings[] = { "Children", "Overhead", "Overhead", "Samples", "Period" };

	if (figure == SIFT_FIGURE_SELF && profile->options.of_latency)
		return "Latency";
	return figure == SIFT_FIGURE_SELF && profile->options.children ? "Self" : headings[figure];
}

struct sift_figure_text sift_figure_of_share(double percent)
{
	struct sift_figure_text cell = { .percent = percent };
	double hundredths = rint(100 * percent);

	/* printf would take a tenth of a report's time. Only it knows which way a near tie goes. */
	if (hundredths >= 0 && hundredths < UINT32_MAX && fabs(100 * percent - hundredths) < 0.499) {
		char *at = sift_write_decimal(cell.text, (uint32_t)hundredths / 100, 1);

		*at = '.';
		memcpy(sift_write_digits(at + 1, (uint32_t)hundredths % 100, 2), "%", 2);
	} else {
		snprintf(cell.text, sizeof cell.text, "%.2f%%", percent);
	}
	return cell;
}

static double percent_of(const struct sift_profile *profile, const struct sift_entry *entry,
                         enum sift_figure figure)
{
	if (figure == SIFT_FIGURE_CPU)
		return sift_profile_cpu_percent(profile, entry);
	return sift_profile_percent(profile, entry,
	                            figure == SIFT_FIGURE_SELF ? entry->self.period : entry->children.period);
}

struct sift_figure_text sift_figure_text(const struct sift_profile *profile,
                                         const struct sift_outline_row *row, size_t member,
                                         enum sift_figure figure)
{
	const struct sift_entry *entry = row->members ? row->members[member] : row->entry;
	struct sift_weight self = entry ? entry->self : (struct sift_weight){ 0 };
	struct sift_figure_text cell = { 0 };

	if (figure < SIFT_FIGURE_SAMPLES)
		return sift_figure_of_share(entry ? percent_of(profile, entry, figure) : 0);
	snprintf(cell.text, sizeof cell.text, "%" PRIu64,
	         figure == SIFT_FIGURE_SAMPLES ? self.samples : self.period);
	return cell;
}
