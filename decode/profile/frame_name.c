#include "decode/profile/frame_name.h"

#include <limits.h>
#include <stdio.h>

const char *sift_frame_name(struct sift_frame_name *room, const struct sift_stack_frame *frame,
                            const char *file)
{
	const struct sift_symbol *symbol = frame->symbol;
	const struct sift_dso *dso = frame->location->dso;

	if (symbol && !(dso && dso->foreign_mode))
		return symbol->name;
	if (symbol)
		snprintf(room->text, sizeof room->text, "%.1000s_[g]", symbol->name);
	else
		snprintf(room->text, sizeof room->text, *file == '[' ? "%.*s" : "[%.*s]", NAME_MAX, file);
	return room->text;
}
