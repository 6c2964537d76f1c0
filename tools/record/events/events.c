/* The outermost grammar: events and groups, with commas between them. */
#include "tools/record/events/events.h"

#include "tools/record/events/parse.h"

static int parse_event(struct sift_parser *p, struct sift_text *text)
{
	size_t first = p->list->specs.len;
	struct sift_phrase phrase;

	if (sift_take_phrase(p, text, &phrase) < 0 || sift_resolve(p, &phrase) < 0)
		return -1;
	*text = sift_text_trim(*text);
	return sift_apply_modifiers(p, first, phrase.modifiers, false);
}

/* *@text starts after the opening brace. */
static int parse_group(struct sift_parser *p, struct sift_text *text, struct sift_text name)
{
	const char *kept_name = name.len ? sift_arena_text(&p->list->arena, name) : NULL;
	size_t first = p->list->specs.len;

	if (name.len && !kept_name)
		return sift_no_memory(p->err);
	do {
		if (parse_event(p, text) < 0)
			return -1;
	} while (sift_text_skip(text, ","));
	if (!sift_text_skip(text, "}"))
		return sift_reject(p, *text, "a group must end with a }, and cannot hold another");
	if (sift_text_skip(text, ":") &&
	    sift_apply_modifiers(p, first, sift_take_until(text, ", "), true) < 0)
		return -1;
	sift_form_groups(p->list, first, kept_name);
	*text = sift_text_trim(*text);
	return 0;
}

static int parse_list(struct sift_parser *p, struct sift_text text)
{
	do {
		struct sift_text inside = text, name = sift_text_trim(sift_take_until(&inside, ":/,{}"));
		bool is_group = sift_text_skip(&inside, "{");

		if (is_group)
			text = inside;
		if ((is_group ? parse_group(p, &text, name) : parse_event(p, &text)) < 0)
			return -1;
	} while (sift_text_skip(&text, ","));
	if (text.len)
		return sift_reject(p, text, "expected a comma before '%.*s'", SIFT_TEXT_ARGS(text));
	return 0;
}

int sift_events_parse(struct sift_event_list *list, const char *text, struct sift_error *err)
{
	struct sift_parser parser = { list, err };
	size_t before = list->specs.len;

	list->culprit = (struct sift_text){ 0 };
	if (parse_list(&parser, sift_text_of(text)) == 0)
		return 0;
	list->specs.len = before;
	return -1;
}

void sift_events_free(struct sift_event_list *list)
{
	sift_vec_free(&list->specs);
	sift_vec_free(&list->pmus);
	sift_arena_free(&list->arena);
	*list = (struct sift_event_list){ 0 };
}
