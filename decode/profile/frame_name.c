#include "decode/profile/frame_name.h"

#include <limits.h>
#include <stdio.h>

#define ADDRESS_DIGITS 16

const char *sift_frame_name(struct sift_frame_name *room, const struct sift_stack_frame *frame,
                            const char *file)
{
	const struct sift_symbol *symbol = frame->symbol;

	if (symbol && !(symbol->dso && symbol->dso->foreign_mode))
		return symbol->name;
	if (symbol)
		snprintf(room->text, sizeof room->text, "%.1000s_[g]", symbol->name);
	else
		snprintf(room->text, sizeof room->text, *file == '[' ? "%.*s" : "[%.*s]", NAME_MAX, file);
	return room->text;
}

const char *sift_thread_name(struct sift_frame_name *room, const struct sift_task *task, const char *comm)
{
	if (comm || task->first)
		return comm ? comm : task->first->text;
	snprintf(room->text, sizeof room->text, ":%d", task->tid);
	return room->text;
}

/* The JVM names a hidden class by its address, as in "Main$$Lambda$1/0x00007f3a8c000a08.run()". */
const char *sift_jit_lasting_name(const char *name, struct sift_intern *texts)
{
	const char *mark = strstr(name, "/0x"), *rest, *kept;
	size_t before, after;
	char *joined;

	if (!mark || strspn(mark + strlen("/0x"), "0123456789abcdef") != ADDRESS_DIGITS)
		return sift_intern_text(texts, sift_text_of(name));
	rest = mark + strlen("/0x") + ADDRESS_DIGITS;
	before = mark - name;
	after = strlen(rest);
	joined = sift_alloc(before + after + 1, 1);
	if (!joined)
		return NULL;
	memcpy(mempcpy(joined, name, before), rest, after + 1);
	kept = sift_intern_text(texts, sift_text_of(joined));
	sift_free(joined);
	return kept;
}
