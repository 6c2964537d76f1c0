/* The tracepoints have no id for a request, so it goes by its device and its first sector. */
#include "decode/spans/block.h"

#include <inttypes.h>

#include "decode/pass/loop.h"
#include "decode/spans/errno_name.h"
#include "decode/spans/tables.h"
#include "reader/base/keyed.h"
#include "reader/record/memo.h"

#define RECORDER "io record"
#define SECTOR_BYTES 512
#define MINOR_BITS 20
/* More than any scheduler holds. The oldest must have been merged into others. */
#define MOST_QUEUED 4096
/* A request that so many later ones for its own sector have overtaken has lost its completion. */
#define MOST_OVERTAKEN 8
#define IN_INTERRUPT (0x08 | 0x10)

enum role {
	INSERT = 1,
	ISSUE,
	REQUEUE,
	COMPLETE,
};

enum field {
	DEV,
	SECTOR,
	SECTORS,
	RWBS,
	FLAGS,
	ERROR,
	OLD_ERROR
};

/* Of an open span. */
enum note {
	COUNTED_IN, /* its device's index and 1; or 0 if it began in a gap */
	SECTORS_LEFT,
	OVERTAKEN,
	STRAYS
};

/* clang-format off */
#define BINDING(name, role) { "block", name, role, { \
	{ "dev", SIFT_AS_NUMBER, false }, { "sector", SIFT_AS_NUMBER, false }, { "nr_sector", SIFT_AS_NUMBER, false }, \
	{ "rwbs", SIFT_AS_TEXT, false }, { "common_flags", SIFT_AS_NUMBER, true }, \
	{ "error", SIFT_AS_NUMBER, true }, { "errors", SIFT_AS_NUMBER, true } }, SIFT_SAMPLE_TIME | SIFT_SAMPLE_TID }

static const struct sift_binding bindings[] = {
	BINDING("block_rq_insert", INSERT),
	BINDING("block_rq_issue", ISSUE),
	BINDING("block_rq_requeue", REQUEUE),
	BINDING("block_rq_complete", COMPLETE),
	{ 0 },
};

#define LABELS \
	SIFT_COLUMN("op", TEXT, "read, write, flush, discard or other", .title = "Op"), \
	SIFT_COLUMN("device", TEXT, "the device's numbers, such as 259:0", .title = "Numbers"), \
	SIFT_COLUMN("error", TEXT, "such as EIO; null for success", .title = "Error")
#define FIGURES() \
	SIFT_COLUMN("bytes", UINT, "its size", .title = "Bytes"), \
	SIFT_COLUMN("sector", UINT, "where it begins, in units of 512 bytes", .title = "Sector"), \
	SIFT_COLUMN("queue_ns", UINT, "how long it was queued before it began; null if unknown", SIFT_SHOWN("Queued", DURATION)), \
	SIFT_COLUMN("depth", UINT, "how many requests the device had as it began, itself too", .title = "Depth"), \
	SIFT_COLUMN("requeues", UINT, "how often the driver had handed it back", SIFT_HIDDEN),
#define TOTALS() \
	SIFT_COLUMN("bytes", UINT, "the sum of their sizes", .title = "Bytes"), \
	SIFT_COLUMN("errors", UINT, "how many failed", .title = "Errors"), \
	SIFT_COLUMN("queue_ns", UINT, "the sum of the known times in the queue, which come before total_ns", SIFT_SHOWN("Queued", DURATION)), \
	SIFT_COLUMN("avg_queue_ns", UINT, "their mean", SIFT_HIDDEN), \
	SIFT_COLUMN("max_queue_ns", UINT, "the longest", SIFT_SHOWN("Max queued", DURATION)), \
	SIFT_COLUMN("avg_depth", REAL, "how many requests the device had as one began, on average", .title = "Depth"), \
	SIFT_COLUMN("max_depth", UINT, "and at most", .title = "Max depth"), \
	SIFT_COLUMN("requeues", UINT, "how often the driver handed one back", SIFT_HIDDEN),

const struct sift_table sift_block_tables[] = SIFT_SPAN_TABLES_OF(
	"block_requests", "block_request_sums", "a block request, from its issue to its completion,",
	SIFT_COLUMN("name", TEXT, "the device: its name if the recording has that, or else its numbers", .title = "Device"),
	LABELS, FIGURES, TOTALS);
/* clang-format on */

/* A request that has been inserted or handed back, and is still to be issued. */
struct queued {
	uint64_t sector, sectors, since_ns, requeues;
	uint64_t done; /* sectors before those, which completed before it was handed back */
	const char *op;
	const struct sift_task *task;
	const struct sift_path *path;
	bool has_start;
};

struct device {
	uint64_t number;
	const char *name, *numbers;
	uint64_t index, in_flight;
	SIFT_VEC(struct queued) queue; /* oldest first */
	/* Since the start or the last gap: */
	bool has_drained;   /* what was queued unseen has been issued, for a later request has */
	bool has_completed; /* a request has gone all the way */
	uint64_t strays;    /* until then, the completions of those that are not in `in_flight` */
};

struct block {
	struct sift_spans spans;
	struct sift_keyed devices;
	struct sift_map
		names; /* by number; a device that appeared during the recording is named only at its end */
	bool has_inserts;
};

/* The fields of one event. */
struct request {
	struct device *device;
	uint64_t sector, sectors;
	const char *op;
	const struct sift_task *task;
};

static const char op_read[] = "read", op_write[] = "write", op_flush[] = "flush", op_discard[] = "discard",
		  op_other[] = "other";

/* An F before the operation's letter asks for a flush first. Old kernels flush by an empty write. */
static const char *op_of(struct sift_bytes rwbs, uint64_t sectors)
{
	bool flushes = rwbs.len && *rwbs.at == 'F';
	uint8_t letter = rwbs.len > flushes ? rwbs.at[flushes] : 0;

	if (flushes && (!sectors || !letter))
		return op_flush;
	return letter == 'R' ? op_read : letter == 'W' ? op_write : letter == 'D' ? op_discard : op_other;
}

static struct device *device_of(struct block *block, uint32_t number)
{
	uint64_t key = number;
	struct device *device = sift_keyed_get(&block->devices, &key, sizeof key, sizeof *device);

	if (!device)
		return sift_no_memory_null(block->spans.pairing.pass->err);
	if (device->numbers)
		return device;
	device->index = block->devices.all.len - 1;
	device->numbers =
		sift_spans_text(&block->spans, "%u:%u", number >> MINOR_BITS, number % (1U << MINOR_BITS));
	device->name = sift_map_get(&block->names, number);
	device->name = device->name ? device->name : device->numbers;
	return device->numbers ? device : NULL;
}

static int note_name(struct block *block, const struct sift_event *event)
{
	struct sift_memo memo;
	const char *name;

	if (!sift_memo_read(&memo, event) || memo.kind != SIFT_MEMO_DEVICE || !memo.name.len)
		return 0;
	name = sift_spans_text(&block->spans, "%.*s", SIFT_TEXT_ARGS(memo.name));
	return sift_spans_remember(&block->spans, &block->names, memo.dev, name) ? 0 : -1;
}

/* The sector of a request with no data means nothing, and changes on the way. */
static struct sift_lane lane_of(const struct request *request)
{
	uint64_t place = request->sectors ? request->sector + 2 : request->op == op_flush;

	return (struct sift_lane){ SIFT_LANE_KEY, place + (request->device->index << 48) };
}

static void unqueue(struct device *device, size_t i)
{
	memmove(&device->queue.at[i], &device->queue.at[i + 1],
	        (--device->queue.len - i) * sizeof *device->queue.at);
}

/* In a gap its issue may be lost, and a later request would then be taken for it. */
static int enqueue(struct block *block, struct device *device, struct queued queued)
{
	const struct sift_pairing *pairing = &block->spans.pairing;

	if (pairing->pass->recording->event.time < pairing->gap_end)
		return 0;
	if (device->queue.len == MOST_QUEUED)
		unqueue(device, 0);
	return sift_vec_push(&device->queue, queued) ? 0 : sift_no_memory(block->spans.pairing.pass->err);
}

/* One that was handed back is inserted again, and keeps its first time. */
static int take_insert(struct block *block, const struct request *request, uint64_t time)
{
	struct queued queued = { request->sector,   request->sectors,      time,
		                 .op = request->op, .task = request->task, .has_start = true };

	sift_vec_each(other, &request->device->queue)
		if (other->requeues && other->sector == request->sector && other->op == request->op)
			return 0;
	/* An empty flush is never issued itself. */
	if (request->op == op_flush)
		return 0;
	return sift_pairing_read_stack(&block->spans.pairing, &queued.path) < 0
	               ? -1
	               : enqueue(block, request->device, queued);
}

/*
 * Takes out of the queue what @request was made of: one entry just like it, or else all within its sectors,
 * since requests grow and merge while they wait. Returns the oldest of them, or one with no op.
 */
static struct queued dequeue(const struct request *request)
{
	struct device *device = request->device;
	struct queued oldest = { 0 };

	for (size_t i = 0; i < device->queue.len; i++) {
		oldest = device->queue.at[i];
		if (oldest.op == request->op && oldest.sectors == request->sectors &&
		    (oldest.sector == request->sector || !oldest.sectors)) {
			unqueue(device, i);
			return oldest;
		}
	}
	oldest = (struct queued){ 0 };
	for (size_t i = device->queue.len; i--;) {
		const struct queued *queued = &device->queue.at[i];

		if (queued->op == request->op && queued->sector >= request->sector &&
		    queued->sector + queued->sectors <= request->sector + request->sectors) {
			oldest = *queued;
			unqueue(device, i);
		}
	}
	return oldest;
}

/* What a task issues itself may skip the queue. What a worker or an interrupt issues usually comes from it.
 */
static bool may_have_been_queued(const struct request *request, uint64_t flags)
{
	const char *comm = request->task->comm;

	if (request->device->has_drained)
		return false;
	return flags & IN_INTERRUPT || request->task->tid <= 0 || !comm || sift_starts_with(comm, "kworker/");
}

static void describe(struct sift_open_span *open, const struct request *request)
{
	open->span.name = request->device->name;
	open->span.labels[SIFT_BLOCK_OP] = request->op;
	open->span.labels[SIFT_BLOCK_DEVICE] = request->device->numbers;
}

/* A request in @lane that overlaps a gap has most likely completed in it. */
static int make_room(struct sift_pairing *pairing, struct sift_lane lane)
{
	const struct sift_open_span *twin = sift_pairing_innermost(pairing, lane);

	return twin && sift_pairing_has_gap(pairing, lane, twin->span.start_ns)
	               ? sift_pairing_abandon(pairing, lane, NULL)
	               : 0;
}

static void note_twin(struct sift_open_span *open)
{
	if (open->outer)
		open->outer->span.doubt = open->span.doubt = SIFT_SPAN_AMBIGUOUS;
}

/* Those that began before a gap were written off when it did. */
static bool is_in_flight(const struct block *block, const struct sift_open_span *open)
{
	return open->span.doubt != SIFT_SPAN_NO_START && open->notes[COUNTED_IN] &&
	       open->span.start_ns >= block->spans.pairing.gap_end;
}

static int take_issue(struct block *block, const struct request *request, uint64_t time, uint64_t flags)
{
	struct sift_pairing *pairing = &block->spans.pairing;
	struct sift_lane lane = lane_of(request);
	struct queued queued = dequeue(request);
	struct sift_open_span *open;
	struct sift_span *span;

	if (make_room(pairing, lane) < 0 ||
	    !(open = sift_pairing_begin(pairing, lane, 0, queued.op ? queued.task : request->task)))
		return -1;
	span = &open->span;
	describe(open, request);
	note_twin(open);
	if (queued.op)
		span->path = queued.path;
	else if (flags & IN_INTERRUPT)
		span->task = NULL;
	open->notes[COUNTED_IN] = time < pairing->gap_end ? 0 : request->device->index + 1;
	if (open->notes[COUNTED_IN])
		request->device->in_flight++;
	open->notes[STRAYS] = request->device->strays;
	open->notes[SECTORS_LEFT] = request->sectors;
	open->notes[OVERTAKEN] = 0;
	sift_span_set(span, SIFT_BLOCK_BYTES, (queued.done + request->sectors) * SECTOR_BYTES);
	sift_span_set(span, SIFT_BLOCK_DEPTH, request->device->in_flight);
	sift_span_set(span, SIFT_BLOCK_REQUEUES, queued.requeues);
	sift_span_set(span, SIFT_BLOCK_ERRORS, 0);
	if (request->sectors)
		sift_span_set(span, SIFT_BLOCK_SECTOR, request->sector - queued.done);
	if (queued.has_start && !sift_pairing_has_gap(pairing, lane, queued.since_ns))
		sift_span_set(span, SIFT_BLOCK_QUEUE_NS, time - sift_min(queued.since_ns, time));
	else if (!queued.op && block->has_inserts && !may_have_been_queued(request, flags))
		sift_span_set(span, SIFT_BLOCK_QUEUE_NS, 0);
	request->device->has_drained |= open->notes[COUNTED_IN] && sift_span_knows(span, SIFT_BLOCK_QUEUE_NS);
	return 0;
}

static int take_requeue(struct block *block, const struct request *request)
{
	struct sift_open_span *open = sift_pairing_end(&block->spans.pairing, lane_of(request), 0, NULL);
	struct queued queued = { 0 };

	if (!open)
		return -1;
	/* A driver that is busy hands a request back without issuing it. One from before a gap may be
	 * another. */
	if (open->span.doubt == SIFT_SPAN_NO_START || open->span.doubt == SIFT_SPAN_IN_GAP) {
		queued = dequeue(request);
	} else {
		queued.has_start = sift_span_knows(&open->span, SIFT_BLOCK_QUEUE_NS);
		queued.since_ns = open->span.start_ns -
		                  (queued.has_start ? open->span.figures[SIFT_BLOCK_QUEUE_NS] : 0);
		queued.requeues = open->span.figures[SIFT_BLOCK_REQUEUES];
		queued.done = open->span.figures[SIFT_BLOCK_BYTES] / SECTOR_BYTES - open->notes[SECTORS_LEFT];
		queued.task = open->span.task;
		queued.path = open->span.path;
		request->device->in_flight -= request->device->in_flight && is_in_flight(block, open);
	}
	queued.sector = request->sector;
	queued.sectors = request->sectors;
	queued.op = request->op;
	queued.requeues++;
	sift_pairing_drop(&block->spans.pairing, open);
	return enqueue(block, request->device, queued);
}

static int note_error(struct block *block, struct sift_span *span, int64_t error)
{
	if (!error)
		return 0;
	sift_span_set(span, SIFT_BLOCK_ERRORS, 1);
	/* Until Linux 4.12, a driver could give a status of its own. */
	span->labels[SIFT_BLOCK_ERROR] = error < 0
	                                         ? sift_errno_name(&block->spans, -(uint64_t)error)
	                                         : sift_spans_text(&block->spans, "status %#" PRIx64, error);
	return span->labels[SIFT_BLOCK_ERROR] ? 0 : -1;
}

static int take_part(struct sift_pairing *pairing, struct sift_lane lane, struct sift_open_span *open,
                     uint64_t sectors)
{
	struct sift_lane rest = { SIFT_LANE_KEY, lane.key + sectors };

	open->notes[SECTORS_LEFT] -= sectors;
	if (make_room(pairing, rest) < 0 || sift_pairing_move(pairing, lane, rest) < 0)
		return -1;
	note_twin(open);
	return 0;
}

/* A stray that completes during a request was in flight as that began. */
static void settle_depth(const struct block *block, struct device *device, struct sift_open_span *open)
{
	if (!is_in_flight(block, open)) {
		device->strays += !device->has_completed;
		return;
	}
	open->span.figures[SIFT_BLOCK_DEPTH] += device->strays - open->notes[STRAYS];
	device->has_completed = true;
}

static int take_completion(struct block *block, const struct request *request, int64_t error)
{
	struct sift_pairing *pairing = &block->spans.pairing;
	struct sift_lane lane = lane_of(request);
	struct sift_open_span *open = sift_pairing_innermost(pairing, lane), *twin;

	if (open && note_error(block, &open->span, error) < 0)
		return -1;
	if (open && !open->outer && request->sectors && request->sectors < open->notes[SECTORS_LEFT])
		return take_part(pairing, lane, open, request->sectors);
	/* A write that needs a flush completes a second time after it, with no data. */
	if (!request->sectors && request->op != op_flush &&
	    (!open || open->span.labels[SIFT_BLOCK_OP] != request->op))
		return 0;
	if (!(open = sift_pairing_end(pairing, lane, 0, NULL)))
		return -1;
	if (open->span.doubt == SIFT_SPAN_NO_START) {
		describe(open, request);
		/* It may have failed before its issue. */
		dequeue(request);
	}
	settle_depth(block, request->device, open);
	if (sift_pairing_emit(pairing, open) < 0)
		return -1;
	twin = sift_pairing_innermost(pairing, lane);
	return twin && ++twin->notes[OVERTAKEN] == MOST_OVERTAKEN ? sift_pairing_abandon(pairing, lane, twin)
	                                                          : 0;
}

/* However a request ends, it is no longer in flight. */
static int count_ending(void *state, struct sift_pass *pass SIFT_UNUSED, const void *item)
{
	const struct sift_open_span *open = item;
	struct block *block = state;
	struct device *device;

	if (!is_in_flight(block, open))
		return 0;
	device = block->devices.all.at[open->notes[COUNTED_IN] - 1];
	if (device->in_flight)
		device->in_flight--;
	return 0;
}

static void forget_devices(struct block *block)
{
	sift_keyed_each(device, struct device, &block->devices) {
		device->in_flight = device->queue.len = 0;
		device->has_drained = device->has_completed = false;
	}
}

static int take_event(void *state, SIFT_UNUSED struct sift_pass *pass, const struct sift_event *event)
{
	struct sift_payload payload = sift_payload_of(event);
	struct block *block = state;
	const struct sift_bound *bound;
	struct request request;

	if (event->frame.type == SIFT_RECORD_GAP)
		forget_devices(block);
	if (sift_spans_bind(&block->spans, event, &bound) < 0)
		return -1;
	if (!bound)
		return note_name(block, event);
	request.sector = sift_bound_number(bound, SECTOR, payload, 0);
	/* A command that is passed through has no sector, and only its completion tells of its data. */
	request.sectors =
		request.sector == UINT64_MAX ? 0 : (uint32_t)sift_bound_number(bound, SECTORS, payload, 0);
	request.op = op_of(sift_bound_bytes(bound, RWBS, payload), request.sectors);
	if (!(request.device = device_of(block, sift_bound_number(bound, DEV, payload, 0))))
		return -1;
	if (bound->tag == COMPLETE)
		return take_completion(block, &request,
		                       sift_bound_number(bound, ERROR, payload,
		                                         sift_bound_number(bound, OLD_ERROR, payload, 0)));
	if (bound->tag == REQUEUE)
		return take_requeue(block, &request);
	if (!(request.task = sift_pairing_task(&block->spans.pairing)))
		return -1;
	return bound->tag == INSERT ? take_insert(block, &request, event->time)
	                            : take_issue(block, &request, event->time,
	                                         sift_bound_number(bound, FLAGS, payload, 0));
}

SIFT_DEFINE_LOOP(loop, take_event)

static int require(const struct sift_header *header, struct sift_error *err)
{
	const struct sift_attr *attr;

	if (!sift_require_bound(bindings, ISSUE, header, RECORDER, err) ||
	    !(attr = sift_require_bound(bindings, COMPLETE, header, RECORDER, err)))
		return -1;
	if (!attr->follows_tasks)
		return 0;
	return sift_fail(err, SIFT_WRONG_INPUT,
	                 "%s has the block events of chosen tasks only, but a request completes in whichever "
	                 "task is running; record with `perfsift " RECORDER "`, or with -a",
	                 header->name);
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	struct block *block = state;

	block->has_inserts = sift_find_bound(bindings, INSERT, pass->header);
	if (sift_spans_start(&block->spans, pass, &sift_block_family, bindings,
	                     sift_find_bound(bindings, COMPLETE, pass->header), options) < 0)
		return -1;
	sift_listen(&block->spans.listeners, count_ending, block);
	return 0;
}

static void free_state(void *state)
{
	struct block *block = state;

	sift_spans_free(&block->spans);
	sift_keyed_each(device, struct device, &block->devices)
		sift_vec_free(&device->queue);
	sift_keyed_free(&block->devices);
	sift_map_free(&block->names);
}

const struct sift_analysis sift_block_analysis = {
	.size = sizeof(struct block),
	SIFT_NEEDS(&sift_code_analysis),
	SIFT_SPAN_ANALYSIS(sift_block_tables),
	.require = require,
	.start = start,
	.take_event = take_event,
	.loop = loop,
	.review = sift_spans_review,
	.free = free_state,
};

const struct sift_span_family sift_block_family = {
	.analysis = &sift_block_analysis,
	.noun = "block request",
	.tables = sift_block_tables,
	.labels = 3,
	.figures = 5,
	.totals = (const struct sift_span_total[]){ { SIFT_BLOCK_BYTES, SIFT_TOTAL_SUM },
	                                            { SIFT_BLOCK_ERRORS, SIFT_TOTAL_SUM },
	                                            { SIFT_BLOCK_QUEUE_NS, SIFT_TOTAL_SUM },
	                                            { SIFT_BLOCK_QUEUE_NS, SIFT_TOTAL_MEAN },
	                                            { SIFT_BLOCK_QUEUE_NS, SIFT_TOTAL_MOST },
	                                            { SIFT_BLOCK_DEPTH, SIFT_TOTAL_REAL_MEAN },
	                                            { SIFT_BLOCK_DEPTH, SIFT_TOTAL_MOST },
	                                            { SIFT_BLOCK_REQUEUES, SIFT_TOTAL_SUM } },
	.name_keys = SIFT_BY_LABEL(SIFT_BLOCK_OP),
	.aside_title = "The tasks whose requests took the most time",
	.aside_keys = SIFT_BY(TASK),
};
