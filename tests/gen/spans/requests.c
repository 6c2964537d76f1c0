/* Disks, which issue their requests in turn and complete them in any order. Each slot has its own sectors. */
#include "tests/gen/spans/machine.h"

#define SLOT_SECTORS 1024
#define FLUSH_SLOT 0

enum {
	BYTES,
	QUEUE_NS,
	DEPTH,
	REQUEUES
};

static void trace(struct span_machine *m, const char *event, const struct sim_request *request,
                  uint64_t sector, uint64_t sectors, enum context context, int error)
{
	TRACE(m, SPANS_OF_REQUESTS, event, SET("dev", 8 << 20 | 16 * request->activity.number),
	      SET("sector", sector), SET("nr_sector", sectors), SET_TEXT("rwbs", request->rwbs),
	      SET("common_flags", context), { .field = "error", .number = error, .is_optional = true });
}

static void trace_rest(struct span_machine *m, const char *event, const struct sim_request *request,
                       enum context context)
{
	trace(m, event, request, request->sector + request->done, request->sectors - request->done, context,
	      0);
}

static unsigned count_in(const struct sim_request *disk, unsigned state)
{
	unsigned count = 0;

	for (unsigned i = 0; i < REQUESTS; i++)
		count += disk[i].state == state;
	return count;
}

static void issue(struct span_machine *m, struct sim_request *request, enum context context)
{
	const struct sim_request *disk = m->requests[request->activity.number];
	struct true_span *span = &request->activity.span;

	trace_rest(m, "block:block_rq_issue", request, context);
	request->state = ISSUED;
	request->born_ns = request->born_ns ? request->born_ns : m->now;
	span->start_ns = m->now;
	span->cpu = machine_here(m).cpu;
	span->lacks_past = machine_hides(m, request->born_ns);
	span->figures[QUEUE_NS] = m->now - request->born_ns;
	span->figures[DEPTH] = count_in(disk, ISSUED);
	span->has_hidden_peers = false;
	for (const struct sim_request *peer = disk; peer < disk + REQUESTS; peer++)
		span->has_hidden_peers |=
			peer->state == ISSUED && machine_hides(m, peer->activity.span.start_ns);
}

/* It grows by a bio, which has no event, or by another request. */
static void merge(struct span_machine *m, struct sim_request *request)
{
	bool at_front = one_in(m, 2);

	if (one_in(m, 2))
		trace(m, "block:block_rq_insert", request,
		      at_front ? request->sector - 8 : request->sector + request->sectors, 8, IN_TASK, 0);
	request->sector -= at_front ? 8 : 0;
	request->sectors += 8;
}

void submit_request(struct span_machine *m)
{
	static const char *const ops[][2] = { { "R", "read" },    { "RA", "read" },   { "WS", "write" },
		                              { "FWS", "write" }, { "D", "discard" }, { "FF", "flush" } };
	unsigned disk = any_below(m, DISKS), slot = any_below(m, REQUESTS);
	unsigned op = slot == FLUSH_SLOT ? COUNT(ops) - 1 : any_below(m, COUNT(ops) - 1);
	bool is_direct = !count_in(m->requests[disk], QUEUED) && one_in(m, 2);
	struct sim_request *request = &m->requests[disk][slot];

	if (request->state == QUEUED && request->turn == request->born_ns && request->sectors < 256 &&
	    !machine_hides(m, request->born_ns))
		merge(m, request);
	if (request->state != UNUSED || (slot == FLUSH_SLOT && !is_direct))
		return;
	*request = (struct sim_request){ QUEUED, .rwbs = ops[op][0] };
	if (slot != FLUSH_SLOT) {
		request->sector = SLOT_SECTORS * slot;
		request->sectors = 8 << any_below(m, 3);
	}
	machine_begin(m, &request->activity, SPANS_OF_REQUESTS, disk ? "8:16" : "8:0", disk);
	request->activity.span.labels[0] = ops[op][1];
	request->activity.span.figures[REQUEUES] = 0;
	if (is_direct) {
		issue(m, request, IN_TASK);
		return;
	}
	trace_rest(m, "block:block_rq_insert", request, IN_TASK);
	request->turn = request->born_ns = m->now;
}

/* With a scheduler it is inserted again. */
static void requeue(struct span_machine *m, struct sim_request *request)
{
	trace_rest(m, "block:block_rq_requeue", request, IN_HARDIRQ);
	request->state = QUEUED;
	request->turn = m->now;
	request->activity.span.figures[REQUEUES]++;
	if (request->sectors && !machine_hides(m, request->born_ns) && one_in(m, 2))
		trace_rest(m, "block:block_rq_insert", request, IN_HARDIRQ);
}

/* A flush has no sector by then, and is followed by the empty write that asked for it. */
static void complete(struct span_machine *m, struct sim_request *request)
{
	bool fails = one_in(m, 16);

	trace(m, "block:block_rq_complete", request,
	      request->sectors ? request->sector + request->done : UINT64_MAX,
	      request->sectors - request->done, IN_HARDIRQ, fails ? -5 : 0);
	request->state = UNUSED;
	request->activity.span.labels[1] = fails ? "EIO" : NULL;
	request->activity.span.figures[BYTES] = 512 * request->sectors;
	machine_end(m, &request->activity);
	if (!request->sectors) {
		request->rwbs = "WS";
		trace_rest(m, "block:block_rq_complete", request, IN_HARDIRQ);
	}
}

void step_disk(struct span_machine *m)
{
	struct sim_request *disk = m->requests[any_below(m, DISKS)], *request = &disk[any_below(m, REQUESTS)],
			   *next = NULL;

	for (unsigned i = 0; i < REQUESTS; i++)
		if (disk[i].state == QUEUED && (!next || disk[i].turn < next->turn))
			next = &disk[i];
	if (request->state != ISSUED) {
		/* A driver that is busy hands it back unissued. */
		if (next && one_in(m, 32) && !machine_hides(m, next->born_ns))
			requeue(m, next);
		else if (next && one_in(m, 2))
			issue(m, next, IN_HARDIRQ);
	} else if (one_in(m, 12) && !machine_hides(m, request->born_ns)) {
		requeue(m, request);
	} else if (request->sectors - request->done > 8 && one_in(m, 6)) {
		trace(m, "block:block_rq_complete", request, request->sector + request->done, 8, IN_HARDIRQ,
		      0);
		request->done += 8;
	} else {
		complete(m, request);
	}
}
