#include "export/formats/flame/words.h"

#include "export/formats/plain.h"
#include "export/formats/unicode.h"

void sift_flame_put_amount(struct sift_writer *w, const struct sift_flame *flame, struct sift_amount amount)
{
	sift_put_counted(w, amount.samples, flame->sample_noun);
	if (amount.weight == amount.samples)
		return;
	sift_put_string(w, ", ");
	if (flame->unit == SIFT_FLAME_NANOSECONDS)
		sift_put_duration(w, amount.weight);
	else
		sift_put_counted(w, amount.weight, "event");
}

/* What has no width in the main graph, and so would go unnoticed. */
static double share_gone(const struct sift_flame *flame)
{
	uint64_t weight = 0;

	sift_vec_each(node, &flame->nodes)
		if (!(*node)->total[SIFT_FLAME_MAIN].weight)
			weight += (*node)->self[SIFT_FLAME_BASE].weight;
	return sift_flame_share(flame, SIFT_FLAME_BASE, weight);
}

void sift_flame_put_summary(struct sift_writer *w, const struct sift_flame *flame)
{
	double gone;

	sift_putf(w, "%s: ", flame->event);
	sift_flame_put_amount(w, flame, flame->total[SIFT_FLAME_MAIN]);
	if (!flame->base_name)
		return;
	sift_putf(w, " · against %s: ", flame->base_name);
	sift_flame_put_amount(w, flame, flame->total[SIFT_FLAME_BASE]);
	if ((gone = share_gone(flame)) > 0)
		sift_putf(w, ", %.2f%% of it in stacks that are gone", 100 * gone);
}

static bool follows_operator(const char *name, const char *at)
{
	size_t len = strlen("operator");

	return (size_t)(at - name) >= len && !memcmp(at - len, "operator", len);
}

/* Context tells other parentheses apart: "f<void (int)>", "{lambda()#1}", Go's "http.(*Client).Do". */
struct sift_text sift_without_parameters(const char *name)
{
	const char *open = strrchr(name, ')');

	if (!open || open[1] == '.' || strpbrk(open, ":>}"))
		return sift_text_of(name);
	for (size_t depth = 1; depth && open > name;) {
		open--;
		depth += (*open == ')') - (*open == '(');
	}
	if (open == name || open[-1] == ' ' || follows_operator(name, open))
		return sift_text_of(name);
	return (struct sift_text){ name, open - name };
}

void sift_put_short_name(struct sift_writer *w, const char *name)
{
	const char *end = name + sift_without_parameters(name).len, *written = name, *open = NULL;
	size_t depth = 0;

	/* Rust's "<T as Trait>::f" starts with the part that matters. */
	for (const char *c = name + (*name == '<'); c < end; c++) {
		if (*c == '<' && follows_operator(name, c)) {
			c += c[1] == '<';
		} else if (*c == '<' && !depth++) {
			open = c;
		} else if (*c == '>' && depth && c[-1] != '-' && !--depth) {
			sift_put(w, written, open - written);
			sift_put_string(w, "<…>");
			written = c + 1;
		}
	}
	sift_put(w, written, end - written);
}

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
void sift_draft_put_json(struct sift_writer *w, struct sift_draft *draft)
{
	struct sift_text text = sift_draft_take(draft);

	sift_put_char(w, '"');
	for (size_t i = 0; i < text.len; i++) {
		char c = text.at[i];

		if (c == '<' || c == '"' || c == '\\')
			sift_put_string(w, c == '<' ? "\\u003c" : c == '"' ? "\\\"" : "\\\\");
		else
			sift_put_char(w, c);
	}
	sift_put_char(w, '"');
}
