/* The sets of events that the analyses need, as --sched and `sched record` and their like choose them. */
#pragma once

#include "tools/record/capture/settings.h"
#include "tools/record/run/run.h"

enum {
	SIFT_SET_SCHED = 1 << 0,
	SIFT_SET_SYSCALLS = 1 << 1,
	SIFT_SET_IRQ = 1 << 2,
	SIFT_SET_IO = 1 << 3,
	SIFT_SET_LOCKS = 1 << 4,
	SIFT_SET_KVM = 1 << 5,
	SIFT_SET_WHY = 1 << 6,
};

/* With these, a command only says how long to record all CPUs. */
#define SIFT_SETS_OF_MACHINE (SIFT_SET_SCHED | SIFT_SET_IRQ | SIFT_SET_IO | SIFT_SET_WHY)

/* Those that the session's options name. */
unsigned sift_event_sets_given(const struct sift_session *session);
/* The command that reads the foremost of the @chosen sets; NULL if there is none. */
const char *sift_event_sets_reader(unsigned chosen);

/*
 * Appends the events of the settings' sets that this kernel has. Returns 0, or -1 if it lacks all that make
 * one of the sets useful.
 */
int sift_event_sets_add(struct sift_run *run, const struct sift_record_settings *settings);
/* Removes any of the first @count events that a later one repeats. That one takes over its needs. */
void sift_event_sets_merge(struct sift_event_list *list, size_t count);
