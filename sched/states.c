#include "sched/states.h"

#define MODERN_LETTERS "SDTtXZPI"
#define MODERN_PREEMPTED 256

/* The print format lists them as { 0x0001, "S" }. */
static void read_letters(struct sift_states *states, struct sift_text format)
{
	while (sift_text_seek(&format, "{")) {
		struct sift_text entry = sift_text_trim(format);
		uint64_t bit;

		if (!sift_text_number(&entry, 10, &bit) || __builtin_popcountll(bit) != 1 ||
		    bit >> SIFT_STATE_BITS || !sift_text_seek(&entry, "\"") || !entry.len)
			continue;
		states->letters[__builtin_ctzll(bit)] = *entry.at > ' ' && *entry.at <= '~' ? *entry.at : '?';
		states->lettered |= bit;
	}
}

/* The release is only a first guess, since distributions backport fixes. */
static void guess_shift(struct sift_states *states, struct sift_text release)
{
	uint64_t minor, patch = 0;

	states->may_be_shifted = !release.len;
	if (!sift_text_skip(&release, "4.") || !sift_text_number(&release, 10, &minor) || minor < 14 ||
	    minor > 19)
		return;
	if (sift_text_skip(&release, "."))
		sift_text_number(&release, 10, &patch);
	states->may_be_shifted = true;
	states->shifted = !(minor == 14 && patch >= 102) && !(minor == 19 && patch >= 9) &&
	                  !sift_text_contains(release, ".el8");
}

void sift_states_init(struct sift_states *states, const struct sift_tracepoint *sched_switch,
                      const struct sift_header *header)
{
	*states = (struct sift_states){ .letters[SIFT_STATE_BITS] = 'R' };
	read_letters(states, sched_switch->print_format);
	if (!states->lettered) {
		memcpy(states->letters, MODERN_LETTERS, strlen(MODERN_LETTERS));
		states->lettered = MODERN_PREEMPTED - 1;
	}
	if (states->letters[7] == 'I')
		guess_shift(states, sift_header_text(header, SIFT_FEATURE_OSRELEASE));
}

struct sift_state sift_states_read_shifted(struct sift_states *states, uint64_t value, bool is_idle_task)
{
	/* A shifted kernel never writes 0, and the idle task never sleeps. Either settles the question. */
	if (!value || (is_idle_task && value == 1))
		states->shifted = value;
	states->may_be_shifted = value;
	if (!states->shifted)
		return (struct sift_state){ .letter = sift_states_letter(states, value) };
	if (value == MODERN_PREEMPTED)
		return (struct sift_state){ .letter = 'R', .doubtful = true };
	return (struct sift_state){ .letter = sift_states_letter(states, value >> 1) };
}
