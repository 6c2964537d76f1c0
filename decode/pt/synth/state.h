/* The insides of a sift_synth, for the files of this folder. */
#pragma once

#include "decode/pt/synth/synth.h"
#include "decode/pt/thread_stack.h"

/* The events that samples are made of go by the kind of item that they come from. */
enum {
	SIFT_MADE_BRANCHES = SIFT_PT_BRANCHES,
	SIFT_MADE_INSTRUCTIONS = SIFT_PT_IP,
	SIFT_MADE_CYCLES = SIFT_PT_IFLAG + 1,
	SIFT_MADE_KINDS
};

#define SIFT_MOST_EVENT_DATA 64

struct sift_progress {
	uint64_t instructions, cycles;
};

/* The state of one CPU's or thread's buffer. */
struct sift_queue {
	struct sift_progress total;                           /* up to the last branch */
	struct sift_progress at_branch, at_sample, at_cycles; /* as of each event's last sample with an IPC */
	uint64_t sampled;      /* total instructions at the last sample of them */
	uint64_t time, cycles; /* of its last item */
	uint64_t breaks;       /* how often much of its trace was missing */

	/* The run: the instructions from one branch to the next. */
	uint64_t ip;     /* that of number `walked` in it; 0 if unknown */
	uint64_t walked; /* is at most `counted` */
	uint64_t counted;

	uint64_t since_sample; /* instructions that count towards the period */
	uint64_t ticks;        /* the latest time */
	uint64_t elapsed;      /* instructions since, each of which passes for a tick */
	uint64_t period_start; /* in ticks */
	bool continuous;       /* tracing has not paused since then */
};

struct sift_traced_thread {
	struct sift_thread_stack stack;
	const struct sift_name *program;
	uint32_t queue;  /* in which it last ran */
	uint64_t breaks; /* of that queue, then */
	uint64_t time;
};

struct sift_synth {
	struct sift_itrace itrace;
	struct sift_recording *recording;
	struct sift_resolver *resolver;
	struct sift_pt *pt;
	const struct sift_pt_config *config;

	const struct sift_attr *attrs[SIFT_MADE_KINDS]; /* NULL for those that are not wanted */
	struct sift_attr error_attr;
	struct sift_event blank; /* the record of every hit */
	uint32_t branch_mask;    /* a branch is wanted if it has any of these flags */
	uint64_t period;         /* in instructions, or else in ticks */
	uint32_t ring_size;
	uint64_t skipped;

	const struct sift_pt_item *item;
	struct sift_queue *queue;          /* the item's */
	struct sift_traced_thread *thread; /* likewise */
	const struct sift_pt_branch *next, *end;
	uint64_t earlier_time; /* of the item or event before */
	uint64_t latest_time;
	/*
	 * A batch's time and cycles are those of the first instruction that its packet tells of. This is its
	 * number in the first run, from 1; or 0 after that run, and if the clock has not moved.
	 */
	uint64_t timed_at;
	bool at_break;         /* the item is an error or a gap, and has not been dealt with */
	bool cycles_are_due;   /* at the instruction of the last hit */
	bool in_sample;        /* the items come from a sample's AUX data */
	uint32_t sample_queue; /* theirs, plus one; 0 once the sample has passed */

	SIFT_VEC(struct sift_queue) queues;
	struct sift_map threads; /* by sift_thread_key() */
	struct sift_arena arena;

	/* What a hit borrows. */
	struct sift_pt_instruction instruction;
	struct sift_member details[3 + SIFT_MOST_EVENT_DATA];
	char data_names[SIFT_MOST_EVENT_DATA][sizeof "EVD_63"];
	struct sift_member data[SIFT_MOST_EVENT_DATA];
	uint32_t data_count;
	uint64_t chain[SIFT_MOST_TRACED + 1];
	uint64_t branch_words[3 * SIFT_MOST_TRACED];
};

/* Those that make a hit return SIFT_SYNTHESISED_HIT, 0 if there is none, or -1. */

/* events.c */
int sift_synth_add_events(struct sift_synth *synth, struct sift_error *err);
/* For an item that is an event. */
int sift_synth_make_event(struct sift_synth *synth, struct sift_hit *hit, struct sift_error *err);

/* period.c */
uint64_t sift_synth_ticks_in(const struct sift_synth *synth, uint64_t ns);
void sift_synth_set_period(struct sift_synth *synth);
/* Takes the time of a new item. */
void sift_synth_tick(struct sift_synth *synth);
/* Sets `timed_at` for a new batch. Returns 0 or -1. */
int sift_synth_find_timed(struct sift_synth *synth, struct sift_error *err);
/* If no sample is due within the next @count instructions, passes over them. */
bool sift_synth_pass(struct sift_synth *synth, uint64_t count);
/* The next sample in the run of @count instructions that @branch, or else an error, ends. */
int sift_synth_sample_run(struct sift_synth *synth, const struct sift_pt_branch *branch, uint64_t count,
                          struct sift_hit *hit, struct sift_error *err);

/* hits.c */
/* Makes a hit of the current item's task and time. @place may be any instruction, with no flags or target. */
int sift_synth_make_hit(struct sift_synth *synth, const struct sift_attr *attr,
                        const struct sift_pt_branch *place, struct sift_hit *hit, struct sift_error *err);

/* Whether the next sample is among those that s leaves out. */
static inline bool sift_synth_skips(struct sift_synth *synth)
{
	return synth->skipped < synth->itrace.skip && ++synth->skipped;
}

/* Gives the hit the instructions and cycles from *@last to @now, if the clock has moved. */
static inline void sift_take_ipc(struct sift_hit *hit, struct sift_progress *last, struct sift_progress now)
{
	if (now.cycles <= last->cycles)
		return;
	hit->traced.insn_count = now.instructions - last->instructions;
	hit->traced.cycle_count = now.cycles - last->cycles;
	*last = now;
}

/* Whether a sample at instruction @number of the run has an exact count of cycles, which it then takes. */
static inline bool sift_synth_reads_cycles(struct sift_synth *synth, uint64_t number)
{
	if (synth->timed_at && number == synth->timed_at) {
		synth->queue->total.cycles = synth->item->cycles;
		return true;
	}
	return !synth->config->has_cyc;
}
