#include "export/inject/rewriter.h"

#include "export/inject/records.h"

/* A reader holds back two rounds. */
#define ROUND_SIZE (512 * SIFT_KIB)

static void end_round(struct sift_rewriter *rewriter)
{
	sift_perf_end_round(&rewriter->file);
	rewriter->round_at = rewriter->file.size;
}

static struct sift_bytes bytes_of(const struct sift_event *event)
{
	return (struct sift_bytes){ event->frame.at, event->frame.size };
}

static uint64_t trailer_fields(const struct sift_new_event *event)
{
	return event->attr.flags & SIFT_ATTR_SAMPLE_ID_ALL ? event->attr.sample_type : 0;
}

/* Says that @count records are missing before @time, from the buffer that @near came through. */
static void put_loss(struct sift_rewriter *rewriter, const struct sift_event *near, uint64_t time,
                     uint64_t count)
{
	const struct sift_new_events *events = &rewriter->events;
	const struct sift_event_id *known = near->attr ? sift_record_id(events->header, &near->frame) : NULL;
	const struct sift_new_event *event = &events->all.at[known ? known->attr->index : 0];
	struct sift_trailer trailer = { .time = time, .cpu = near->cpu, .id = known ? known->id : event->id };

	sift_pack_lost(&rewriter->record, SIFT_RECORD_LOST, count, trailer_fields(event), trailer);
	sift_perf_put_packed(&rewriter->file, &rewriter->record);
}

static void put_omission(struct sift_rewriter *rewriter, int32_t cpu, uint64_t time,
                         struct sift_omission omission)
{
	const struct sift_new_event *first = rewriter->events.all.at;
	struct sift_trailer trailer = { .time = time, .cpu = cpu, .id = first->id };

	sift_pack_omission(&rewriter->record, omission, trailer_fields(first), trailer);
	sift_perf_put_packed(&rewriter->file, &rewriter->record);
}

static void put_changed(struct sift_rewriter *rewriter, const struct sift_event *event, bool fits)
{
	rewriter->oversized_records += !fits;
	if (fits)
		sift_perf_put_packed(&rewriter->file, &rewriter->record);
	else
		put_loss(rewriter, event, event->time, 1);
}

/* perf takes a sample with no time at once, ahead of the mappings that wait for their round to pass. */
static void count_sample(struct sift_rewriter *rewriter, bool timed, uint64_t time)
{
	rewriter->samples++;
	if (timed && time < SIFT_TIME_RESERVED) {
		rewriter->first_ns = rewriter->first_ns ? sift_min(rewriter->first_ns, time) : time;
		rewriter->last_ns = sift_max(rewriter->last_ns, time);
	}
	if (!timed && rewriter->has_queued) {
		end_round(rewriter);
		end_round(rewriter);
	}
	rewriter->has_queued = timed;
}

static int put_sample(struct sift_rewriter *rewriter, const struct sift_event *event)
{
	struct sift_sample_changes changes = {
		rewriter->cutter.values, event->sample.callchain, { 0 }, { 0 }
	};
	const struct sift_attr *attr = event->attr;
	struct sift_hit hit;

	count_sample(rewriter, event->timed, event->time);
	if (sift_sample_is_deferred(event)) {
		changes.deferred = sift_user_stacks_find(&rewriter->pass->user_stacks, event);
		changes.callchain.count -= 2;
	} else if (!changes.values && !event->sample.stack_id &&
	           attr->sample_type == rewriter->events.all.at[attr->index].attr.sample_type) {
		sift_perf_put(&rewriter->file, bytes_of(event));
		return 0;
	}
	if (attr->added_type) {
		if (sift_pass_read_hit(rewriter->pass, &hit) < 0)
			return -1;
		changes.callchain =
			attr->added_type & SIFT_SAMPLE_CALLCHAIN ? hit.callchain : changes.callchain;
		changes.branches = hit.branches;
	}
	put_changed(rewriter, event,
	            sift_pack_own_sample(&rewriter->record, &rewriter->events, event, &changes));
	return 0;
}

static void put_sideband(struct sift_rewriter *rewriter, const struct sift_event *event)
{
	rewriter->has_queued |= event->timed;
	if (rewriter->events.adds_ids && event->attr && !(event->attr->sample_type & SIFT_SAMPLE_IDENTIFIER))
		put_changed(rewriter, event,
		            sift_pack_identified(&rewriter->record, &rewriter->events, event));
	else
		sift_perf_put(&rewriter->file, bytes_of(event));
}

/* Intel PT goes first, as a whole: it keeps the order of its buffers, and is there before any time in it. */
static void put_whole_trace(struct sift_rewriter *rewriter)
{
	rewriter->trace_is_due = false;
	sift_vec_each(buffer, &rewriter->pass->header->aux.buffers) {
		sift_perf_put_trace(&rewriter->file, buffer, (struct sift_bytes){ 0 });
		sift_recording_release(rewriter->pass->recording);
	}
}

static void put_other_trace(struct sift_rewriter *rewriter, const struct sift_event *event)
{
	struct sift_aux_buffer buffer;

	sift_aux_buffer_read(&buffer, &event->frame, event->swap);
	sift_perf_put_trace(&rewriter->file, &buffer, (struct sift_bytes){ 0 });
}

/* The new file will not show that it was cut or overwritten. A time of 0 stands for its start. */
static void put_partial(struct sift_rewriter *rewriter, const struct sift_event *event)
{
	uint64_t start_ns = event->time > rewriter->pass->header->health->start_ns ? event->time : 0;

	put_omission(rewriter, -1, start_ns,
	             (struct sift_omission){ SIFT_OMITS_SOME_CPUS, event->gap.end_ns });
	rewriter->marked_partial |= rewriter->has_switches;
}

/* False when out of memory. */
static bool take_gap(struct sift_rewriter *rewriter, const struct sift_event *event)
{
	const struct sift_gap *gap = &event->gap;
	struct sift_due_loss *due;

	if (gap->kind == SIFT_GAP_UNDECODABLE) {
		put_loss(rewriter, event, event->time, 1);
	} else if (gap->kind == SIFT_GAP_PARTIAL) {
		put_partial(rewriter, event);
	} else if (gap->end_ns > event->time && gap->buffer != SIFT_NO_BUFFER) {
		if (!(due = sift_vec_slot(&rewriter->due_losses, gap->buffer)))
			return false;
		due->gap = *gap;
		/* A gap begins at its CPU's last record, which may have been cut. */
		if (rewriter->is_filtered && event->cpu >= 0)
			put_omission(rewriter, event->cpu, event->time,
			             (struct sift_omission){ SIFT_OMITS_NOTHING, 0 });
	}
	return true;
}

/*
 * The kernel stamps a LOST record a little after the record that it stores behind it. In time order that one
 * would come first, and the gap would shrink to the space between them. So the loss is written ahead of its
 * turn. Returns 1, or 0 if @event is a LOST record that has been written already; or -1 when out of memory.
 */
static int keep_loss_ahead(struct sift_rewriter *rewriter, const struct sift_event *event)
{
	bool is_loss = event->frame.type == SIFT_RECORD_LOST;
	struct sift_due_loss *due;
	size_t buffer;

	if (!rewriter->due_losses.len || !event->timed || event->frame.type == SIFT_RECORD_GAP)
		return 1;
	buffer = sift_buffer_of(rewriter->pass->header, &event->frame, event->cpu);
	if (!(due = sift_vec_slot(&rewriter->due_losses, buffer)))
		return -1;
	if (is_loss && due->written_ahead) {
		due->written_ahead--;
		return 0;
	}
	if (!is_loss && due->gap.end_ns > event->time) {
		put_loss(rewriter, event, due->gap.end_ns, due->gap.lost);
		due->written_ahead++;
	}
	due->gap.end_ns = 0;
	return 1;
}

/* Whether a record is of no use without the trace, or is not wanted beside its samples. */
static bool is_replaced(const struct sift_rewriter *rewriter, uint32_t type)
{
	switch (type) {
	case SIFT_RECORD_AUX:
	case SIFT_RECORD_ITRACE_START:
	case SIFT_RECORD_AUX_OUTPUT_HW_ID:
	case SIFT_RECORD_AUXTRACE_INFO:
	case SIFT_RECORD_AUXTRACE:
		return true;
	case SIFT_RECORD_SAMPLE:
	case SIFT_RECORD_SWITCH:
	case SIFT_RECORD_SWITCH_CPU_WIDE:
		return rewriter->strips;
	default:
		return false;
	}
}

static void put_other(struct sift_rewriter *rewriter, const struct sift_event *event)
{
	uint32_t type = event->frame.type;

	switch (type) {
	case SIFT_RECORD_AUXTRACE:
		if (rewriter->pass->header->aux.format != SIFT_AUX_INTEL_PT)
			put_other_trace(rewriter, event);
		break;
	case SIFT_RECORD_BUILD_ID:
		if (rewriter->file.is_pipe)
			sift_perf_put_plain(&rewriter->file, bytes_of(event));
		else
			sift_pack_bytes(&rewriter->listed_ids, bytes_of(event));
		break;
	/* What these said is in the header, or in other records. */
	case SIFT_RECORD_CALLCHAIN_DEFERRED:
	case SIFT_RECORD_ATTR:
	case SIFT_RECORD_EVENT_TYPE:
	case SIFT_RECORD_TRACING_DATA:
	case SIFT_RECORD_FEATURE:
	case SIFT_RECORD_FINISHED_ROUND:
	case SIFT_RECORD_COMPRESSED:
	case SIFT_RECORD_COMPRESSED2:
	case SIFT_RECORD_SIMPLEPERF_EVENT_ID:
	case SIFT_RECORD_SIMPLEPERF_TRACING_DATA:
		break;
	default:
		/* Its gap has been announced, and so it has been written anew. */
		if (sift_omission_of(&event->frame, event->swap).kind == SIFT_OMITS_SOME_CPUS)
			break;
		if (type <= SIFT_RECORD_AUX_OUTPUT_HW_ID)
			put_sideband(rewriter, event);
		else if (type >= SIFT_RECORD_FIRST_USER && type <= SIFT_RECORD_FINISHED_INIT)
			sift_perf_put_plain(&rewriter->file, bytes_of(event));
		else
			rewriter->foreign_records++;
		rewriter->trace_is_due |= type == SIFT_RECORD_AUXTRACE_INFO && !rewriter->has_trace;
		rewriter->has_trace |= type == SIFT_RECORD_AUXTRACE_INFO;
	}
}

static int put_event(struct sift_rewriter *rewriter, const struct sift_event *event, struct sift_error *err)
{
	if (rewriter->pass->trace && is_replaced(rewriter, event->frame.type))
		return 0;
	if (rewriter->trace_is_due && event->timed)
		put_whole_trace(rewriter);
	if (event->frame.type == SIFT_RECORD_SAMPLE)
		return put_sample(rewriter, event);
	if (event->frame.type == SIFT_RECORD_GAP)
		return take_gap(rewriter, event) ? 0 : sift_no_memory(err);
	put_other(rewriter, event);
	return 0;
}

static int cut_event(struct sift_rewriter *rewriter, const struct sift_event *event, struct sift_error *err)
{
	const struct sift_cutter *cutter = &rewriter->cutter;
	int is_kept = keep_loss_ahead(rewriter, event);

	if (is_kept < 0)
		return sift_no_memory(err);
	if (!is_kept || !rewriter->is_filtered)
		return is_kept ? put_event(rewriter, event, err) : 0;
	is_kept = sift_cutter_feed(&rewriter->cutter, event, err);
	if (is_kept > 0 && cutter->before.kind)
		put_omission(rewriter, event->cpu, event->time, cutter->before);
	if (is_kept < 0 || (is_kept && put_event(rewriter, cutter->kept, err) < 0))
		return -1;
	for (size_t i = 0; i < cutter->after_count; i++)
		put_omission(rewriter, event->cpu, event->time, cutter->after[i]);
	return 0;
}

static int check_file(struct sift_rewriter *rewriter, struct sift_error *err)
{
	if (rewriter->file.size - rewriter->round_at > ROUND_SIZE)
		end_round(rewriter);
	return sift_perf_check(&rewriter->file, err);
}

static int take_event(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	return cut_event(state, event, pass->err) < 0 ? -1 : check_file(state, pass->err);
}

/* The recording's own have been written as events. */
static int take_sample(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	struct sift_rewriter *rewriter = state;

	if (!hit->traced.item)
		return 0;
	count_sample(rewriter, hit->attr->sample_type & SIFT_SAMPLE_TIME, hit->time);
	rewriter->made_samples++;
	sift_pack_made_sample(&rewriter->record, &rewriter->events, hit, hit->traced.item);
	sift_perf_put_packed(&rewriter->file, &rewriter->record);
	return check_file(rewriter, pass->err);
}

static int take_trace_error(void *state, struct sift_pass *pass, const struct sift_hit *hit)
{
	struct sift_rewriter *rewriter = state;

	if (!sift_filter_hit(pass->filter, hit))
		return 0;
	sift_pack_trace_error(&rewriter->record, hit);
	sift_perf_put_plain(&rewriter->file, sift_packer_take(&rewriter->record));
	return check_file(rewriter, pass->err);
}

static int list_build_ids(struct sift_rewriter *rewriter, struct sift_bytes more, struct sift_error *err)
{
	struct sift_preface *preface = &rewriter->file.preface;
	struct sift_packer *p = &rewriter->record;

	if (!more.len)
		return 0;
	sift_pack_bytes(p, preface->features[SIFT_FEATURE_BUILD_ID]);
	sift_pack_bytes(p, more);
	return sift_preface_set_packed(preface, SIFT_FEATURE_BUILD_ID, p, err);
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	const struct sift_header *header = pass->header;
	struct sift_rewriter *rewriter = state;
	struct sift_error *err = pass->err;

	rewriter->pass = pass;
	rewriter->record.swap = header->swap;
	rewriter->is_filtered = sift_filter_is_set(pass->filter);
	rewriter->has_switches = sift_sched_find(header, SIFT_SCHED_SWITCH) ||
	                         header->health->task_switches || header->health->cpu_switches;
	rewriter->cutter = (struct sift_cutter){ pass->filter, sift_pass_state(pass, &sift_sched_analysis),
		                                 .keeps_switches = header->aux.present && !pass->trace };
	rewriter->events =
		(struct sift_new_events){ header,
		                          pass->trace ? pass->trace->recorded_events : header->attrs.len,
		                          pass->trace, .strips = rewriter->strips };
	if (sift_pass_gather_user_stacks(pass) < 0 ||
	    sift_new_events_describe(&rewriter->events, &rewriter->file.preface, err) < 0 ||
	    list_build_ids(rewriter, rewriter->build_ids, err) < 0)
		return -1;
	return sift_perf_begin(&rewriter->file, err);
}

static int finish(void *state, struct sift_pass *pass)
{
	struct sift_rewriter *rewriter = state;
	struct sift_error *err = pass->err;
	struct sift_packer *p = &rewriter->record;

	if (rewriter->trace_is_due)
		put_whole_trace(rewriter);
	end_round(rewriter);
	if (sift_writer_check(&p->out, err) < 0 || sift_writer_check(&rewriter->listed_ids.out, err) < 0 ||
	    list_build_ids(rewriter, sift_packer_take(&rewriter->listed_ids), err) < 0)
		return -1;
	if (rewriter->first_ns) {
		sift_pack_u64(p, rewriter->first_ns);
		sift_pack_u64(p, rewriter->last_ns);
		if (sift_preface_set_packed(&rewriter->file.preface, SIFT_FEATURE_SAMPLE_TIME, p, err) < 0)
			return -1;
	}
	return sift_perf_finish(&rewriter->file, err);
}

static void free_state(void *state)
{
	struct sift_rewriter *rewriter = state;

	sift_perf_free(&rewriter->file);
	sift_vec_free(&rewriter->events.all);
	sift_cutter_free(&rewriter->cutter);
	sift_packer_free(&rewriter->record);
	sift_packer_free(&rewriter->listed_ids);
	sift_vec_free(&rewriter->due_losses);
}

const struct sift_analysis sift_rewriter_analysis = {
	SIFT_NEEDS(&sift_sched_analysis),
	.start = start,
	.take_event = take_event,
	.take_sample = take_sample,
	.take_trace_error = take_trace_error,
	.finish = finish,
	.free = free_state,
};
