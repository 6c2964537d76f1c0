/* The letters after an event or a group, as in cycles:upp. */
#include "tools/record/events/parse.h"

#define LETTERS "ukhGHIpPSDWe"
#define MOST_PRECISE 3

static unsigned times(struct sift_text letters, char letter)
{
	unsigned count = 0;

	for (size_t i = 0; i < letters.len; i++)
		count += letters.at[i] == letter;
	return count;
}

bool sift_are_modifiers(struct sift_text letters)
{
	sift_text_take_any_of(&letters, LETTERS);
	return !letters.len;
}

static int check(struct sift_parser *p, struct sift_text letters, bool of_group)
{
	for (size_t i = 0; i < letters.len; i++) {
		struct sift_text letter = { letters.at + i, 1 }, before = { letters.at, i };

		if (!sift_are_modifiers(letter))
			return sift_reject(
				p, letter,
				"unknown modifier '%c' in %.*s; the modifiers are u, k, h, G, H, I, "
				"p, P, S, D, W and e",
				*letter.at, SIFT_TEXT_ARGS(letters));
		if (*letter.at != 'p' && times(before, *letter.at))
			return sift_reject(p, letter, "the modifier '%c' is given twice", *letter.at);
		if (*letter.at == 'W' && !of_group)
			return sift_reject(p, letter, "the modifier 'W' is for groups, as in {a,b}:W");
	}
	return 0;
}

/* To name some levels is to leave out the rest. */
static void choose_levels(struct sift_event_spec *spec, struct sift_text letters)
{
	struct perf_event_attr *attr = &spec->wide.attr;
	bool user = times(letters, 'u'), kernel = times(letters, 'k'), hypervisor = times(letters, 'h');

	if (!user && !kernel && !hypervisor)
		return;
	if (!(spec->fixed & SIFT_FIXED_LEVELS))
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = 1;
	spec->fixed |= SIFT_FIXED_LEVELS;
	attr->exclude_user &= !user;
	attr->exclude_kernel &= !kernel;
	attr->exclude_hv &= !hypervisor;
}

/* Likewise for guests and the host. If neither is named, perf counts guests unless it sees a u or a p. */
static void choose_machines(struct sift_event_spec *spec, struct sift_text letters, bool of_group)
{
	struct perf_event_attr *attr = &spec->wide.attr;
	bool guest = times(letters, 'G'), host = times(letters, 'H');

	if (!(spec->fixed & SIFT_FIXED_MACHINES)) {
		attr->exclude_guest = guest || host || times(letters, 'u') || times(letters, 'p') ||
		                      (of_group && attr->exclude_guest);
		attr->exclude_host = guest || host;
	}
	if (guest || host)
		spec->fixed |= SIFT_FIXED_MACHINES;
	attr->exclude_guest &= !guest;
	attr->exclude_host &= !host;
}

int sift_apply_modifiers(struct sift_parser *p, size_t first, struct sift_text letters, bool of_group)
{
	if (check(p, letters, of_group) < 0)
		return -1;
	for (size_t i = first; letters.len && i < p->list->specs.len; i++) {
		struct sift_event_spec *spec = &p->list->specs.at[i];
		struct perf_event_attr *attr = &spec->wide.attr;
		unsigned precise = attr->precise_ip + times(letters, 'p');

		if (precise > MOST_PRECISE)
			return sift_reject(p, letters,
			                   "%s asks for precision %u, but the maximum is %d (ppp)",
			                   spec->name, precise, MOST_PRECISE);
		attr->precise_ip = precise;
		choose_levels(spec, letters);
		choose_machines(spec, letters, of_group);
		attr->exclude_idle |= times(letters, 'I');
		attr->pinned |= times(letters, 'D');
		attr->exclusive |= times(letters, 'e');
		spec->most_precise |= times(letters, 'P');
		spec->reads_group |= times(letters, 'S');
		spec->weak |= times(letters, 'W');
	}
	return 0;
}
