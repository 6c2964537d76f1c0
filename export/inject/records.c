#include "export/inject/records.h"

#define MOST_RECORD_SIZE (UINT16_MAX / 8 * 8)
#define BRANCH_WORDS 3
#define ERROR_IN_TRACE 1
#define ERROR_HAS_TIME 1
#define ERROR_MESSAGE_SIZE 64

static void pack_words(struct sift_packer *p, struct sift_words words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		sift_pack_u64(p, sift_word(words, i));
}

/* Copies what has been taken from @c since *@from, and moves that up. */
static void pack_taken(struct sift_packer *p, const uint8_t **from, const struct sift_cursor *c)
{
	sift_pack_bytes(p, (struct sift_bytes){ *from, c->at - *from });
	*from = c->at;
}

/* These two take from *@room, which counts words. */

static void pack_callchain(struct sift_packer *p, struct sift_words chain, struct sift_words user,
                           size_t *room)
{
	size_t own = sift_min(chain.count, *room),
	       more = user.count ? sift_min(1 + user.count, *room - own) : 0;

	sift_pack_u64(p, own + more);
	pack_words(p, chain, own);
	sift_pack_if(p, more, SIFT_CONTEXT_USER);
	pack_words(p, user, more ? more - 1 : 0);
	*room -= own + more;
}

static void pack_branches(struct sift_packer *p, const struct sift_branches *branches, size_t *room)
{
	size_t count = sift_min(branches->count, *room / BRANCH_WORDS);

	sift_pack_u64(p, count);
	pack_words(p, branches->words, BRANCH_WORDS * count);
	*room -= BRANCH_WORDS * count;
}

static void pack_counters(struct sift_packer *p, const uint8_t **from, const struct sift_counters *counters,
                          const uint64_t *values)
{
	for (uint32_t i = 0; values && i < counters->count; i++) {
		const uint8_t *at = counters->words.at + sizeof *values * i * counters->stride;

		sift_pack_bytes(p, (struct sift_bytes){ *from, at - *from });
		sift_pack_u64(p, values[i]);
		*from = at + sizeof *values;
	}
}

bool sift_pack_own_sample(struct sift_packer *p, const struct sift_new_events *events,
                          const struct sift_event *event, const struct sift_sample_changes *changes)
{
	const struct sift_attr *attr = event->attr;
	const struct sift_sample *sample = &event->sample;
	uint64_t old_type = attr->sample_type, type = events->all.at[attr->index].attr.sample_type;
	const uint8_t *at = event->frame.at, *from = at + SIFT_RECORD_HEADER_SIZE;
	/* A chain from the header's table goes into the record, in place of the id at its end. */
	size_t size = event->frame.size - (sample->stack_id ? 8 : 0);
	size_t own_frames = sample->stack_id ? 0 : sample->callchain.count;
	const uint8_t *end = old_type & ~type & SIFT_SAMPLE_AUX ? sample->aux.at - 8 : at + size;
	struct sift_cursor c = { at + attr->in_sample.size, end - at - attr->in_sample.size, event->swap,
		                 false };
	/* Each new field is an identifier, or begins with a count. */
	size_t fixed = end - at + 8 * (__builtin_popcountll(type & ~old_type) - own_frames);
	size_t room = (MOST_RECORD_SIZE - fixed) / 8;

	if (fixed > MOST_RECORD_SIZE)
		return false;
	sift_pack_begin(p, SIFT_RECORD_SAMPLE, event->frame.misc);
	if (type & ~old_type & SIFT_SAMPLE_IDENTIFIER)
		sift_pack_u64(p, sift_new_events_id(events, attr,
		                                    attr->in_sample.id ? at + attr->in_sample.id : NULL));
	if (old_type & SIFT_SAMPLE_READ) {
		sift_take_counters(&c, attr->read_format);
		pack_counters(p, &from, &sample->counters, changes->values);
	}
	pack_taken(p, &from, &c);
	if (old_type & SIFT_SAMPLE_CALLCHAIN)
		sift_take_words(&c, sift_take_u64(&c));
	from = c.at;
	if (type & SIFT_SAMPLE_CALLCHAIN)
		pack_callchain(p, changes->callchain, changes->deferred, &room);
	if (old_type & SIFT_SAMPLE_RAW)
		sift_take(&c, sift_take_u32(&c));
	pack_taken(p, &from, &c);
	if (type & ~old_type & SIFT_SAMPLE_BRANCH_STACK)
		pack_branches(p, &changes->branches, &room);
	sift_pack_bytes(p, sift_take(&c, c.left));
	sift_pack_end(p);
	return true;
}

bool sift_pack_identified(struct sift_packer *p, const struct sift_new_events *events,
                          const struct sift_event *event)
{
	const struct sift_frame *frame = &event->frame;
	uint8_t back = event->attr->in_trailer.id;

	if (frame->size + 8 > MOST_RECORD_SIZE)
		return false;
	sift_pack_begin(p, frame->type, frame->misc);
	sift_pack_bytes(p, (struct sift_bytes){ frame->at + SIFT_RECORD_HEADER_SIZE,
	                                        frame->size - SIFT_RECORD_HEADER_SIZE });
	sift_pack_u64(p,
	              sift_new_events_id(events, event->attr, back ? frame->at + frame->size - back : NULL));
	sift_pack_end(p);
	return true;
}

/* The raw data of perf's events of this type: a u32 of flags, and mostly the packet's payload. */
static void pack_packet(struct sift_packer *p, const struct sift_hit *hit, const struct sift_pt_item *item)
{
	struct sift_value details = hit->traced.details;
	uint64_t config = hit->attr->config;

	sift_pack_u32(p, config == SIFT_SYNTH_EXSTOP ? 4 : 12);
	if (config == SIFT_SYNTH_CBR) {
		uint64_t ratio = sift_member(details, "cbr").u, percent = sift_member(details, "percent").u;
		uint64_t nominal = percent ? (100 * ratio + percent / 2) / percent : 0;

		sift_pack_u32(p, ratio | nominal << 16);
		sift_pack_pair_if(p, true, 1000 * sift_member(details, "mhz").u, 0);
	} else {
		sift_pack_u32(p, sift_member(details, "exact_ip").u);
		sift_pack_if(p, config != SIFT_SYNTH_EXSTOP, item->payload);
	}
}

void sift_pack_made_sample(struct sift_packer *p, const struct sift_new_events *events,
                           const struct sift_hit *hit, const struct sift_pt_item *item)
{
	const struct sift_new_event *event = &events->all.at[hit->attr->index];
	uint64_t type = event->attr.sample_type;
	size_t room = MOST_RECORD_SIZE / 8; /* the limits of --itrace keep it well below */

	sift_pack_begin(p, SIFT_RECORD_SAMPLE, hit->cpumode);
	sift_pack_u64(p, event->id);
	sift_pack_u64(p, hit->ip);
	sift_pack_pair_if(p, true, hit->pid, hit->tid);
	sift_pack_if(p, type & SIFT_SAMPLE_TIME, hit->time);
	sift_pack_if(p, type & SIFT_SAMPLE_ADDR, hit->addr);
	sift_pack_pair_if(p, type & SIFT_SAMPLE_CPU, hit->cpu, 0);
	sift_pack_u64(p, hit->period);
	if (type & SIFT_SAMPLE_CALLCHAIN)
		pack_callchain(p, hit->callchain, (struct sift_words){ 0 }, &room);
	if (type & SIFT_SAMPLE_RAW)
		pack_packet(p, hit, item);
	if (type & SIFT_SAMPLE_BRANCH_STACK)
		pack_branches(p, &hit->branches, &room);
	sift_pack_end(p);
}

void sift_pack_trace_error(struct sift_packer *p, const struct sift_hit *hit)
{
	const char *message = sift_fault_words(hit->traced.error).message;

	sift_pack_begin(p, SIFT_RECORD_AUXTRACE_ERROR, 0);
	sift_pack_pair_if(p, true, ERROR_IN_TRACE, hit->traced.error);
	sift_pack_pair_if(p, true, hit->cpu, hit->pid);
	sift_pack_pair_if(p, true, hit->tid, ERROR_HAS_TIME);
	sift_pack_u64(p, hit->ip);
	sift_pack_u64(p, hit->time);
	sift_pack_fixed(p, (struct sift_bytes){ (const uint8_t *)message, strlen(message) },
	                ERROR_MESSAGE_SIZE);
	sift_pack_end(p);
}
