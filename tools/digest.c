#include "tools/digest.h"

#include "tools/console.h"

#define MOST_SAID 3

struct sift_warning_kind {
	size_t count;
	const char *first_unsaid;
};

/* The words of @line without its path and its figures, and without plural endings, which follow those. */
static const struct sift_interned *form_of(struct sift_digest *digest, const char *path, const char *line)
{
	struct sift_text rest = sift_text_of(line);
	char form[256];
	size_t len = 0;

	while (rest.len && len < sizeof form) {
		if (*path && sift_text_skip(&rest, path))
			continue;
		if (*rest.at >= 'a' && *rest.at <= 'z' && *rest.at != 's')
			form[len++] = *rest.at;
		rest = (struct sift_text){ rest.at + 1, rest.len - 1 };
	}
	return sift_intern(&digest->forms, form, len);
}

static bool is_worth_saying(struct sift_digest *digest, const char *path, const char *line)
{
	size_t known = digest->said.count;
	const char *kept = sift_intern_text(&digest->said, sift_text_of(line));
	const struct sift_interned *form = form_of(digest, path, line);
	struct sift_warning_kind *kind;

	if (!kept || !form || !sift_vec_extend(&digest->kinds, form->id + (size_t)1))
		return true;
	if (digest->said.count == known)
		return false;
	kind = &digest->kinds.at[form->id];
	if (digest->says_all || ++kind->count <= MOST_SAID)
		return true;
	if (!kind->first_unsaid)
		kind->first_unsaid = kept;
	return false;
}

void sift_digest_add(struct sift_digest *digest, const char *path, const char *line, bool is_first)
{
	if (is_first)
		digest->is_muted = !is_worth_saying(digest, path, line);
	if (!digest->is_muted)
		sift_warn_line(digest->console, line, is_first);
}

void sift_digest_finish(struct sift_digest *digest)
{
	sift_vec_each(kind, &digest->kinds) {
		if (!kind->first_unsaid)
			continue;
		sift_warn(digest->console, "%zu more warning%s like this (--strict shows all): %s",
		          kind->count - MOST_SAID, sift_plural(kind->count - MOST_SAID), kind->first_unsaid);
	}
	sift_vec_free(&digest->kinds);
	sift_intern_free(&digest->said);
	sift_intern_free(&digest->forms);
}
