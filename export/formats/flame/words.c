#include "export/formats/flame/words.h"

#include "export/formats/plain.h"

void sift_flame_put_amount(struct sift_writer *w, const struct sift_flame *flame, struct sift_weight amount)
{
	sift_put_counted(w, amount.samples, flame->sample_noun);
	if (amount.period == amount.samples)
		return;
	if (flame->unit == SIFT_FLAME_NANOSECONDS)
		sift_putf(w, ", %s", sift_duration(amount.period).text);
	else
		sift_putf(w, ", %s", sift_counted(amount.period, "event").text);
}

/* What has no width in the main graph, and so would go unnoticed. */
static double share_gone(const struct sift_flame *flame)
{
	uint64_t weight = 0;

	for (struct sift_flame_node node = { 0 }; sift_flame_next(flame, &node);)
		if (!node.total[SIFT_FLAME_MAIN].period)
			weight += node.self[SIFT_FLAME_BASE].period;
	return sift_flame_share(flame, SIFT_FLAME_BASE, weight);
}

void sift_flame_put_summary(struct sift_writer *w, const struct sift_flame *flame)
{
	double gone;

	if (flame->lead)
		sift_putf(w, "%s · ", flame->lead);
	sift_putf(w, "%s: %s", flame->event, flame->is_bound ? "at least " : "");
	sift_flame_put_amount(w, flame, flame->total[SIFT_FLAME_MAIN]);
	if (flame->uncounted_ns)
		sift_putf(w, " · not counted: %s", sift_duration(flame->uncounted_ns).text);
	if (!flame->base_name)
		return;
	sift_putf(w, " · against %s: ", flame->base_name);
	sift_flame_put_amount(w, flame, flame->total[SIFT_FLAME_BASE]);
	if (flame->realigned)
		sift_putf(w, ", %.2f%% of it matched despite other outer frames or thread names",
		          100 * sift_flame_share(flame, SIFT_FLAME_BASE, flame->realigned));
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
