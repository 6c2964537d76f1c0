#include "decode/profile/site_filter.h"

static bool has_dso(const sift_names *names, const struct sift_dso *dso)
{
	sift_vec_each(name, names)
		if (dso ? sift_text_matches(*name, dso->short_name) || sift_text_matches(*name, dso->name)
		        : sift_text_is(*name, "[unknown]"))
			return true;
	return !names->len;
}

static bool has_symbol(const sift_names *names, const struct sift_symbol *symbol)
{
	sift_vec_each(name, names)
		if (symbol &&
		    (sift_text_matches(*name, symbol->name) ||
		     (!strncmp(symbol->name, name->at, name->len) && symbol->name[name->len] == '(')))
			return true;
	return !names->len;
}

bool sift_site_filter_passes(const struct sift_site_filter *filter, const struct sift_dso *dso,
                             const struct sift_symbol *symbol)
{
	return (!filter->part || (symbol && strstr(symbol->name, filter->part))) &&
	       has_symbol(&filter->symbols, symbol) && has_dso(&filter->dsos, dso);
}
