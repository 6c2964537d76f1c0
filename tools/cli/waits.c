#include "tools/cli/waits.h"

#include <ctype.h>

#define STATE_LETTERS "RSDTtXZPIKWNx"

_Static_assert(sizeof STATE_LETTERS <= sizeof((struct sift_wait_options){ 0 }.states),
               "there is room for all");

/* Lower case will do where it has no meaning of its own. 0 if @item is no state. */
static char letter_of(struct sift_text item)
{
	char letter = item.len == 1 ? *item.at : ' ';

	if (!strchr(STATE_LETTERS, letter))
		letter = toupper((unsigned char)letter);
	return strchr(STATE_LETTERS, letter) ? letter : 0;
}

int sift_wait_options_parse(struct sift_wait_options *options, const struct sift_common_options *common,
                            struct sift_error *err)
{
	int source = sift_option_choice("source", common->wait_source, SIFT_SOURCE_NAMES, err);
	struct sift_items items = { .values = &common->wait_states };

	if (source < 0)
		return -1;
	options->names_source = common->wait_source;
	options->source = source;
	for (struct sift_text item; sift_items_next(&items, &item);) {
		char letter = letter_of(sift_text_trim(item));

		if (!letter)
			return sift_fail(err, SIFT_USAGE,
			                 "--states takes letters such as S,D,R or I, not '%.*s'",
			                 SIFT_TEXT_ARGS(sift_text_trim(item)));
		if (!strchr(options->states, letter))
			options->states[strlen(options->states)] = letter;
	}
	return sift_option_duration("min", common->least_wait, &options->least_ns, err);
}
