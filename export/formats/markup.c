#include "export/formats/markup.h"

#include "export/formats/json.h"
#include "export/formats/unicode.h"

struct sift_text sift_draft_take(struct sift_draft *draft)
{
	draft->printable.len = 0;
	sift_put_printable(&draft->printable, sift_writer_text(&draft->text));
	draft->text.len = 0;
	return sift_writer_text(&draft->printable);
}

int sift_draft_close(struct sift_draft *draft, struct sift_error *err)
{
	bool failed = draft->text.error || draft->printable.error;

	sift_writer_free(&draft->text);
	sift_writer_free(&draft->printable);
	return failed ? sift_no_memory(err) : 0;
}

void sift_put_markup(struct sift_writer *w, struct sift_text text)
{
	while (text.len) {
		char c = *text.at;

		/* XML forbids U+FFFE and U+FFFF, even as references. */
		if (c == '\xef' &&
		    (sift_text_skip(&text, "\xef\xbf\xbe") || sift_text_skip(&text, "\xef\xbf\xbf"))) {
			sift_put_string(w, "&#xfffd;");
			continue;
		}
		if (c == '<' || c == '>' || c == '&')
			sift_put_string(w, c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;");
		else
			sift_put_char(w, c);
		text = (struct sift_text){ text.at + 1, text.len - 1 };
	}
}

/* With no '<' at all, nothing in it can end the script element or open a comment. */
void sift_draft_put_value(struct sift_draft *draft, struct sift_value value)
{
	struct sift_writer *json = &draft->text;

	sift_put_json(json, value);
	for (size_t i = 0; i < json->len; i++) {
		if (json->at[i] == '<')
			sift_put_string(draft->out, "\\u003c");
		else
			sift_put_char(draft->out, json->at[i]);
	}
	json->len = 0;
}

void sift_draft_put_json(struct sift_draft *draft, const char *before, const char *more)
{
	sift_put_string(draft->out, before);
	sift_put_string(&draft->text, more);
	sift_draft_put_value(draft, sift_text_value(sift_draft_take(draft)));
}

void sift_draft_put_markup(struct sift_draft *draft, const char *more)
{
	sift_put_string(&draft->text, more);
	sift_put_markup(draft->out, sift_draft_take(draft));
}

void sift_draft_put_lines(struct sift_draft *draft, struct sift_text lines)
{
	sift_put_char(draft->out, '[');
	while (lines.len) {
		sift_put_text(&draft->text, sift_text_split(&lines, '\n'));
		sift_draft_put_json(draft, "", "");
		sift_put_string(draft->out, lines.len ? "," : "");
	}
	sift_put_char(draft->out, ']');
}
