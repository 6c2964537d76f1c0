#include "decode/spans/vm_exits.h"

#include <inttypes.h>

#include "decode/pass/loop.h"
#include "decode/spans/tables.h"
#include "reader/header/symbolic.h"

#define RECORDER "kvm stat record"
#define ISA_VMX 1
#define ARM64_TRAP 2
#define MMIO_READ 1
#define MMIO_WRITE 2

enum role {
	ENTRY = 1,
	EXIT,
	MMIO,
	PIO,
};

enum field {
	VCPU,
	REASON,
	ISA,       /* on x86 */
	EXCEPTION, /* on Arm, where the reason counts only if this is a trap */
	ADDRESS = REASON,
	DIRECTION,
};

/* clang-format off */
#define BINDING(name, role, ...) { "kvm", name, role, { { "vcpu_id", SIFT_AS_NUMBER, true }, __VA_ARGS__ }, SIFT_SAMPLE_TIME | SIFT_SAMPLE_TID }
#define NEEDS(field) { field, SIFT_AS_NUMBER, false }

static const struct sift_binding bindings[] = {
	BINDING("kvm_entry", ENTRY),
	BINDING("kvm_exit", EXIT, NEEDS("exit_reason"), NEEDS("isa")),
	BINDING("kvm_exit", EXIT, NEEDS("esr_ec"), [EXCEPTION] = NEEDS("ret")),
	BINDING("kvm_exit", EXIT, NEEDS("exit_reason"), [EXCEPTION] = NEEDS("idx")),
	BINDING("kvm_mmio", MMIO, NEEDS("gpa"), NEEDS("type")),
	BINDING("kvm_pio", PIO, NEEDS("port"), NEEDS("rw")),
	{ 0 },
};

#define LABELS \
	SIFT_COLUMN("vcpu", INT, "the virtual CPU; null on Arm, whose events do not say", .title = "vCPU"), \
	SIFT_COLUMN("access", TEXT, "the first port or address that it used, such as 0x10:POUT or 0x8000:W", .title = "Access")
#define NONE()

const struct sift_table sift_vm_exit_tables[] = SIFT_SPAN_TABLES_OF(
	"vm_exits", "vm_exit_sums", "an exit from a virtual machine, until the next entry,",
	SIFT_COLUMN("name", TEXT, "the reason, in the kernel's words; with --event, the port or the address", .title = "Reason"),
	LABELS, NONE, NONE);
/* clang-format on */

struct vcpu {
	int64_t number;
	const char *text; /* NULL until an event tells the number */
};

struct vm_exits {
	struct sift_spans spans;
	enum sift_vm_event event;
	SIFT_VEC(struct vcpu) vcpus;       /* by task */
	struct sift_map reasons, accesses; /* the texts of each */
};

/* 32-bit Arm calls it HVC. Until Linux 4.20, the table of arm64 lacked it. */
static bool is_trap(struct sift_text name, uint64_t exception)
{
	return name.len ? sift_text_is(name, "TRAP") || sift_text_is(name, "HVC") : exception == ARM64_TRAP;
}

/* On x86 the format has a table for each `isa`, from 1. */
static SIFT_COLD const char *name_reason(struct sift_spans *spans, const struct sift_bound *bound,
                                         uint32_t isa, uint32_t exception, uint32_t reason)
{
	struct sift_text name = { 0 };

	if (bound->fields[EXCEPTION].size)
		name = sift_symbolic_name(bound->tracepoint, bound->fields[EXCEPTION].name, 0, exception);
	if (!bound->fields[EXCEPTION].size || is_trap(name, exception))
		name = sift_symbolic_name(bound->tracepoint, bound->fields[REASON].name, isa ? isa - 1 : 0,
		                          reason);
	else
		reason = exception;
	return name.len ? sift_spans_text(spans, "%.*s", SIFT_TEXT_ARGS(name))
	                : sift_spans_text(spans, "%#" PRIx32, reason);
}

/* Intel has flags in the upper half of the reason. */
static const char *reason_of(struct vm_exits *exits, const struct sift_bound *bound,
                             struct sift_payload payload)
{
	uint32_t isa = sift_bound_number(bound, ISA, payload, 0),
		 exception = sift_bound_number(bound, EXCEPTION, payload, 0);
	uint32_t reason =
		sift_bound_number(bound, REASON, payload, 0) & (isa == ISA_VMX ? UINT16_MAX : UINT32_MAX);
	uint64_t key = (uint64_t)(isa + exception) << 32 | reason;
	const char *known = sift_map_get(&exits->reasons, key);

	return known ? known
	             : sift_spans_remember(&exits->spans, &exits->reasons, key,
	                                   name_reason(&exits->spans, bound, isa, exception, reason));
}

static const char *access_of(struct vm_exits *exits, enum role role, uint64_t address, bool writes)
{
	static const char *const directions[] = { "R", "W", "PIN", "POUT" };
	unsigned direction = 2 * (role == PIO) + writes;
	const char *known = sift_map_get(&exits->accesses, 4 * address + direction);

	return known ? known
	             : sift_spans_remember(&exits->spans, &exits->accesses, 4 * address + direction,
	                                   sift_spans_text(&exits->spans, "%#" PRIx64 ":%s", address,
	                                                   directions[direction]));
}

static int note_vcpu(struct vm_exits *exits, const struct sift_task *task, int64_t number)
{
	struct vcpu *vcpu = sift_vec_slot(&exits->vcpus, task->index);

	if (!vcpu)
		return sift_no_memory(exits->spans.pairing.pass->err);
	if ((vcpu->text && vcpu->number == number) || number < 0)
		return 0;
	*vcpu = (struct vcpu){ number, sift_spans_text(&exits->spans, "%" PRId64, number) };
	return vcpu->text ? 0 : -1;
}

static int end(struct vm_exits *exits, struct sift_lane lane, const struct sift_task *task)
{
	struct sift_open_span *open = sift_pairing_end(&exits->spans.pairing, lane, 0, task);

	if (!open)
		return -1;
	open->span.labels[SIFT_VM_VCPU] = exits->vcpus.at[task->index].text;
	return sift_pairing_emit(&exits->spans.pairing, open);
}

static int begin(struct vm_exits *exits, struct sift_lane lane, const struct sift_task *task,
                 const char *name)
{
	struct sift_open_span *open;

	if (sift_pairing_abandon(&exits->spans.pairing, lane, NULL) < 0 ||
	    !(open = sift_pairing_begin(&exits->spans.pairing, lane, 0, task)))
		return -1;
	open->span.name = name;
	open->span.labels[SIFT_VM_VCPU] = exits->vcpus.at[task->index].text;
	return 0;
}

/* As in perf, a read of a device runs from its exit to the access; the others from the access to the entry.
 */
static int take_access(struct vm_exits *exits, const struct sift_bound *bound, struct sift_payload payload,
                       struct sift_lane lane, const struct sift_task *task)
{
	int64_t direction = sift_bound_number(bound, DIRECTION, payload, 0);
	bool writes = bound->tag == PIO ? direction : direction == MMIO_WRITE;
	struct sift_open_span *open = sift_pairing_innermost(&exits->spans.pairing, lane);
	const char *access =
		access_of(exits, bound->tag, sift_bound_number(bound, ADDRESS, payload, 0), writes);

	if (!access)
		return -1;
	if (exits->event == SIFT_VM_EXIT && open && !open->span.labels[SIFT_VM_ACCESS])
		open->span.labels[SIFT_VM_ACCESS] = access;
	if (exits->event != (bound->tag == PIO ? SIFT_VM_IOPORT : SIFT_VM_MMIO))
		return 0;
	if (bound->tag == PIO || writes)
		return begin(exits, lane, task, access);
	if (direction != MMIO_READ || !open || open->span.name)
		return 0;
	open->span.name = access;
	return end(exits, lane, task);
}

static int take_event(void *state, struct sift_pass *pass SIFT_UNUSED, const struct sift_event *event)
{
	struct sift_payload payload = sift_payload_of(event);
	struct vm_exits *exits = state;
	const struct sift_bound *bound;
	const struct sift_task *task;
	struct sift_lane lane;
	const char *reason;

	if (sift_spans_bind(&exits->spans, event, &bound) < 0)
		return -1;
	if (!bound)
		return 0;
	if (!(task = sift_pairing_task(&exits->spans.pairing)) ||
	    note_vcpu(exits, task, sift_bound_number(bound, VCPU, payload, -1)) < 0)
		return -1;
	lane = sift_lane_of(task, event);
	if (bound->tag == ENTRY)
		return end(exits, lane, task);
	if (bound->tag != EXIT)
		return take_access(exits, bound, payload, lane, task);
	if (exits->event != SIFT_VM_EXIT)
		return exits->event == SIFT_VM_MMIO ? begin(exits, lane, task, NULL)
		                                    : sift_pairing_abandon(&exits->spans.pairing, lane, NULL);
	return (reason = reason_of(exits, bound, payload)) ? begin(exits, lane, task, reason) : -1;
}

SIFT_DEFINE_LOOP(loop, take_event)

static int require(const struct sift_header *header, struct sift_error *err)
{
	return sift_require_bound(bindings, EXIT, header, RECORDER, err) &&
	                       sift_require_bound(bindings, ENTRY, header, RECORDER, err)
	               ? 0
	               : -1;
}

/* A virtual CPU's first entry follows no exit. An exit that touches no device is no access. */
static int take_if_named(void *state, struct sift_pass *pass, const void *span)
{
	return ((const struct sift_span *)span)->name ? sift_spans_take(state, pass, span) : 0;
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	const struct sift_span_options *given = options;
	struct vm_exits *exits = state;
	const struct sift_attr *attr;

	exits->event = given ? *(const enum sift_vm_event *)given->own : SIFT_VM_EXIT;
	attr = sift_require_bound(bindings, (const int[]){ EXIT, MMIO, PIO }[exits->event], pass->header,
	                          RECORDER, pass->err);
	if (!attr || sift_spans_start(&exits->spans, pass, &sift_vm_exit_family, bindings, attr, options) < 0)
		return -1;
	exits->spans.pairing.listener.take = take_if_named;
	return 0;
}

static void free_state(void *state)
{
	struct vm_exits *exits = state;

	sift_spans_free(&exits->spans);
	sift_vec_free(&exits->vcpus);
	sift_map_free(&exits->reasons);
	sift_map_free(&exits->accesses);
}

const struct sift_analysis sift_vm_exits_analysis = {
	.size = sizeof(struct vm_exits),
	SIFT_NEEDS(&sift_code_analysis),
	SIFT_SPAN_ANALYSIS(sift_vm_exit_tables),
	.require = require,
	.start = start,
	.take_event = take_event,
	.loop = loop,
	.review = sift_spans_review,
	.free = free_state,
};

const struct sift_span_family sift_vm_exit_family = {
	.analysis = &sift_vm_exits_analysis,
	.noun = "exit",
	.tables = sift_vm_exit_tables,
	.labels = 2,
};
