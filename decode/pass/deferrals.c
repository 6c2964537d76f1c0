#include "decode/pass/deferrals.h"

/* Held samples wait for a system call to end. Beyond this, their records must have been lost. */
#define MOST_HELD (64 * SIFT_MIB)

static void append(struct sift_deferred_list *list, struct sift_deferred_list more)
{
	if (!more.first)
		return;
	if (list->first)
		list->last->next = more.first;
	else
		list->first = more.first;
	list->last = more.last;
}

SIFT_APART bool sift_deferrals_hold(struct sift_deferrals *deferrals, const struct sift_header *header,
                                    const struct sift_event *event, const struct sift_task *task,
                                    uint64_t number)
{
	struct sift_deferred *held;

	if (deferrals->held_bytes > MOST_HELD)
		sift_deferrals_give_up(deferrals);
	if (!sift_vec_extend(&deferrals->by_task, task->index + (size_t)1) ||
	    !(held = sift_alloc(1, sizeof *held + event->frame.size)))
		return false;
	*held = (struct sift_deferred){ .event = { .frame = event->frame, .time = event->time },
		                        .number = number };
	held->event.frame.at = memcpy(held->record, event->frame.at, event->frame.size);
	sift_event_decode(&held->event, header);
	/* The cookie stays behind its end. If no more comes, the marker shows that the stack is cut short. */
	held->event.sample.callchain.count--;
	append(&deferrals->by_task.at[task->index], (struct sift_deferred_list){ held, held });
	deferrals->held_bytes += sizeof *held + event->frame.size;
	return true;
}

struct sift_words sift_chain_join(uint64_t *room, struct sift_words kernel, struct sift_words user)
{
	uint32_t count = 0;

	for (; count + 2 < kernel.count; count++)
		room[count] = sift_word(kernel, count);
	room[count++] = SIFT_CONTEXT_USER;
	for (uint32_t i = 0; i < user.count; i++)
		room[count++] = sift_word(user, i);
	return (struct sift_words){ (const uint8_t *)room, count, false };
}

SIFT_APART bool sift_deferrals_complete(struct sift_deferrals *deferrals, const struct sift_event *event,
                                        const struct sift_task *task)
{
	struct sift_cursor body = event->body;
	uint64_t cookie = sift_take_u64(&body);
	struct sift_words user = sift_take_words(&body, sift_take_u64(&body));
	struct sift_deferred_list list;

	if (task->index >= deferrals->by_task.len)
		return true;
	list = deferrals->by_task.at[task->index];
	deferrals->by_task.at[task->index] = (struct sift_deferred_list){ 0 };
	append(&deferrals->released, list);
	for (struct sift_deferred *held = list.first; held; held = held->next) {
		struct sift_words chain = held->event.sample.callchain;

		if (sift_word(chain, chain.count) != cookie)
			continue;
		chain.count++; /* to take in the cookie again */
		held->chain = sift_alloc(chain.count + user.count, sizeof *held->chain);
		if (!held->chain)
			return false;
		held->event.sample.callchain = sift_chain_join(held->chain, chain, user);
	}
	return true;
}

void sift_deferrals_give_up(struct sift_deferrals *deferrals)
{
	sift_vec_each(list, &deferrals->by_task)
		append(&deferrals->released, *list);
	deferrals->by_task.len = 0;
}

const struct sift_deferred *sift_deferrals_take(struct sift_deferrals *deferrals)
{
	if (deferrals->taken) {
		deferrals->held_bytes -= sizeof *deferrals->taken + deferrals->taken->event.frame.size;
		sift_free(deferrals->taken->chain);
		sift_free(deferrals->taken);
	}
	deferrals->taken = deferrals->released.first;
	if (deferrals->taken)
		deferrals->released.first = deferrals->taken->next;
	return deferrals->taken;
}

void sift_deferrals_free(struct sift_deferrals *deferrals)
{
	sift_deferrals_give_up(deferrals);
	while (sift_deferrals_take(deferrals))
		continue;
	sift_vec_free(&deferrals->by_task);
}
