#include "decode/pt/filters.h"

#include "reader/base/text.h"

static bool parse_filter(struct sift_text text, struct sift_pt_filter *filter)
{
	*filter = (struct sift_pt_filter){ .stops = !sift_text_is(sift_text_split(&text, ' '), "filter") };
	if (!sift_text_skip(&text, "0x") || !sift_text_number(&text, 16, &filter->start) ||
	    !sift_text_skip(&text, "/0x") || !sift_text_number(&text, 16, &filter->size))
		return false;
	sift_text_skip(&text, "@");
	filter->file = text;
	return true;
}

struct sift_pt_filters sift_pt_filters_parse(struct sift_text text)
{
	struct sift_pt_filters filters = { 0 };

	while (text.len && filters.count < SIFT_COUNT(filters.at))
		if (parse_filter(sift_text_split(&text, ','), &filters.at[filters.count]))
			filters.count++;
	return filters;
}

struct sift_pt_filters sift_pt_filters_at(const struct sift_pt_filters *all, const struct sift_pt_view *view,
                                          uint64_t address)
{
	struct sift_pt_origin origin = sift_pt_view_origin(view, address);
	struct sift_pt_filters found = { 0 };

	for (unsigned i = 0; i < all->count; i++) {
		if (sift_text_is(all->at[i].file, origin.file)) {
			found.at[found.count] = all->at[i];
			found.at[found.count++].start += origin.base;
		}
	}
	return found;
}

bool sift_pt_filters_exclude(const struct sift_pt_filters *all, const struct sift_pt_view *view,
                             const struct sift_pt_branch *branch)
{
	struct sift_pt_filters filters = sift_pt_filters_at(all, view, branch->from);
	bool has_ranges = false, is_inside = false;

	for (const struct sift_pt_filter *filter = filters.at; filter < filters.at + filters.count;
	     filter++) {
		bool holds = branch->to - filter->start < filter->size;

		if (filter->stops && holds)
			return true;
		if (!filter->stops)
			has_ranges = true;
		if (holds)
			is_inside = true;
	}
	return has_ranges && !is_inside;
}
