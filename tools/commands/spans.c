/* `syscalls`, `irq`, `io`, `lock contention`, `kvm stat report` and `spans`: which one was slow? */
#include "tools/spans.h"

#include "decode/spans/any_pair.h"
#include "decode/spans/block.h"
#include "decode/spans/interrupts.h"
#include "decode/spans/vm_exits.h"
#include "offcpu/locks/locks.h"
#include "sched/syscalls.h"

#define BY(labels)                                                                             \
	{                                                                                      \
		"by", 0, "KEYS",                                                               \
			"sum by any of name, task, process, comm, cgroup, cpu, stack, " labels \
			", host, recording",                                                   \
			SIFT_SPAN_OPTION(by)                                                   \
	}

static int run_syscalls(struct sift_session *session)
{
	return sift_show_spans(session, (struct sift_span_request){ &sift_syscall_family, "error",
	                                                            .chosen_label = SIFT_SYSCALL_ERROR });
}

const struct sift_command sift_syscalls_command = {
	.name = "syscalls",
	.summary = "which system calls took the time, and which failed",
	.example = "--list --name read -i perf.data",
	SIFT_SPAN_COMMAND(sift_syscall_tables, BY("error"),
	                  { "error", 0, "LIST",
	                    "only calls that ended with these, such as ENOENT, or '*' for any",
	                    SIFT_SPAN_OPTION(labels) }),
	.run = run_syscalls,
	.suits_as = &sift_syscalls_analysis,
};

static int run_irq(struct sift_session *session)
{
	return sift_show_spans(session,
	                       (struct sift_span_request){
				       &sift_interrupt_family, "kind", .chosen_label = SIFT_INTERRUPT_KIND,
				       .label_option = "kind", .label_values = "irq softirq vector work" });
}

const struct sift_command sift_irq_command = {
	.name = "irq",
	.summary = "interrupts, softirqs and work items, and who lost time to them",
	.example = "--by name,cpu -i perf.data",
	SIFT_SPAN_COMMAND(sift_interrupt_tables, BY("kind"),
	                  { "kind", 0, "LIST", "only these of irq, softirq, vector and work",
	                    SIFT_SPAN_OPTION(labels) }),
	.is_raw = true,
	.run = run_irq,
	.suits_as = &sift_interrupts_analysis,
};

static int run_io(struct sift_session *session)
{
	return sift_show_spans(
		session, (struct sift_span_request){ &sift_block_family, "op device error",
	                                             .chosen_label = SIFT_BLOCK_OP, .label_option = "op",
	                                             .label_values = "read write flush discard other" });
}

const struct sift_command sift_io_command = {
	.name = "io",
	.summary = "block requests: which disk was slow, and for whom",
	.example = "--by task,op -i perf.data",
	SIFT_SPAN_COMMAND(sift_block_tables, BY("op, device, error"),
	                  { "op", 0, "LIST", "only these of read, write, flush, discard and other",
	                    SIFT_SPAN_OPTION(labels) }),
	.run = run_io,
	.suits_as = &sift_block_analysis,
};

static int run_lock(struct sift_session *session)
{
	return sift_show_spans(
		session,
		(struct sift_span_request){
			&sift_lock_family, "kind mode purpose caller releaser",
			.chosen_label = SIFT_LOCK_KIND, .label_option = "kind",
			.label_values =
				"spinlock rwlock mutex rwsem rt-mutex rwlock-rt pcpu-sem semaphore futex" });
}

const struct sift_command sift_lock_contention_command = {
	.name = "lock contention",
	.summary = "which locks were waited for, in the kernel and in user space",
	.example = "--by caller,kind -i perf.data",
	SIFT_SPAN_COMMAND(sift_lock_tables, BY("kind, mode, purpose, caller, releaser"),
	                  { "kind", 'Y', "LIST", "only these kinds, such as mutex,rwsem or futex",
	                    SIFT_SPAN_OPTION(labels) },
	                  { "type-filter", 0, "LIST", NULL, SIFT_NOWHERE },
	                  { "threads", 't', NULL, "the same as --by task", SIFT_SPAN_OPTION(by_task) },
	                  { "lock-addr", 'l', NULL, "the same as --by name", SIFT_SPAN_OPTION(by_name) },
	                  { "key", 'k', "KEY", "the same as --sort, which takes perf's words too",
	                    SIFT_SPAN_OPTION(sort) },
	                  { "entries", 'E', "N", "the same as --top", SIFT_SPAN_OPTION(top) }),
	.is_raw = true,
	.run = run_lock,
	.suits_as = &sift_locks_analysis,
};

static int run_kvm(struct sift_session *session)
{
	const struct sift_span_arguments *given = session->args.own;
	int choice = sift_option_choice("event", given->event, "vmexit mmio ioport", &session->err);
	enum sift_vm_event event = choice;

	if (choice < 0)
		return -1;
	return sift_show_spans(session,
	                       (struct sift_span_request){ &sift_vm_exit_family, "vcpu access", SIFT_VM_VCPU,
	                                                   "key", SIFT_SPANS_BY_COUNT, .own = &event });
}

const struct sift_command sift_kvm_stat_report_command = {
	.name = "kvm stat report",
	.summary = "why virtual machines exited to their host, and for how long",
	.example = "--event ioport --key time -i perf.data",
	SIFT_SPAN_COMMAND(
		sift_vm_exit_tables, BY("vcpu, access"),
		{ "event", 0, "WHAT", "vmexit (the default), mmio or ioport", SIFT_SPAN_OPTION(event) },
		{ "vcpu", 0, "LIST", "only these virtual CPUs", SIFT_SPAN_OPTION(labels) },
		{ "key", 'k', "KEY", "the same as --sort: sample (the default), time and so on",
	          SIFT_SPAN_OPTION(sort) }),
	.run = run_kvm,
	.suits_as = &sift_vm_exits_analysis,
};

static int run_spans(struct sift_session *session)
{
	const struct sift_span_arguments *given = session->args.own;
	struct sift_any_pair pair = { given->begin, given->end, given->key, given->key };
	const char *comma = given->key ? strchr(given->key, ',') : NULL;

	if (!given->begin || !given->end)
		return sift_fail(
			&session->err, SIFT_USAGE,
			"spans needs two events: --begin EVENT --end EVENT; `perfsift evlist` lists them");
	if (comma) {
		struct sift_text first = { given->key, comma - given->key };

		pair.begin_key = sift_arena_text(&session->arena, sift_text_trim(first));
		pair.end_key = sift_arena_text(&session->arena, sift_text_trim(sift_text_of(comma + 1)));
		if (!pair.begin_key || !pair.end_key)
			return sift_no_memory(&session->err);
	}
	return sift_show_spans(session,
	                       (struct sift_span_request){ &sift_any_pair_family, "key", .own = &pair });
}

const struct sift_command sift_spans_command = {
	.name = "spans",
	.summary = "the time from one event to another, such as a probe and its return",
	.example = "--begin probe_app:serve --end probe_app:serve__return -i perf.data",
	SIFT_SPAN_COMMAND(sift_any_pair_tables,
	                  { "begin", 0, "EVENT", "the event that begins a span", SIFT_SPAN_OPTION(begin) },
	                  { "end", 0, "EVENT", "the event that ends it", SIFT_SPAN_OPTION(end) },
	                  { "key", 0, "FIELD[,FIELD]",
	                    "pair them by this field, or by one of each, and not by task",
	                    SIFT_SPAN_OPTION(key) },
	                  BY("key")),
	.is_raw = true,
	.run = run_spans,
};
