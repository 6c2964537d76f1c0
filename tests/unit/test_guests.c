/* Samples in guests and in the hypervisor, at addresses where the host has code of its own. */
#include "export/lib/perfsift.h"
#include "tests/support/named.h"

#define SCHEDULE (KERNEL_START + 0x200)
#define BOTH "--kallsyms host --guestkallsyms guest"

static const char kallsyms[] =
	"ffffffff81000000 T _text\nffffffff81000200 T schedule\nffffffff81000300 T _etext\n";

static struct writer *begin(uint64_t fields, uint64_t guest_text)
{
	struct event event = clock_event(SAMPLE_USUAL | fields);
	struct writer *w = writer_open("perf.data", NULL);

	write_text("host", kallsyms);
	write_text("guest", kallsyms);
	writer_add_event(w, &event);
	map_kernel(w, KERNEL_START, KERNEL_START);
	if (guest_text) {
		struct bytes *b = writer_scratch(w);

		PUT_WORDS(b, 0, guest_text, 16 << 20, guest_text);
		put_string(b, "[guest.kernel.kallsyms]_text");
		write_kernel_record(w, PERF_RECORD_MMAP, PERF_RECORD_MISC_GUEST_KERNEL, AT(0, 0, 0), b);
	}
	write_comm(w, AT(0, 0, 101), "qemu");
	map_at(w, 1, 101, 0x400000, 0x1000, "/qemu");
	return w;
}

static void sample_in(struct writer *w, uint16_t mode, uint64_t ip)
{
	write_sample(w, 0, AT(2, 0, 101), &(struct sample){ ip, .period = 1, .mode = mode });
}

static void write_all_modes(void)
{
	struct writer *w = begin(0, 0);

	sample_in(w, PERF_RECORD_MISC_KERNEL, SCHEDULE);
	sample_in(w, PERF_RECORD_MISC_GUEST_KERNEL, SCHEDULE);
	sample_in(w, PERF_RECORD_MISC_USER, 0x400010);
	sample_in(w, PERF_RECORD_MISC_GUEST_USER, 0x400010);
	sample_in(w, PERF_RECORD_MISC_HYPERVISOR, 0x400010);
	writer_close(w);
}

TEST(nothing_of_the_host_names_foreign_code)
{
	write_all_modes();
	assert_text(script_column("dso", ""),
	            "[kernel.kallsyms] [guest.kernel.kallsyms] /qemu [guest.user] [hypervisor]");
	assert_text(script_column("sym", "--kallsyms host"), "schedule null null null null");
	assert_text(script_column("sym", "--guestkallsyms guest"), "null schedule null null null");
	assert_contains(script_warning("--kallsyms host"), "--guestkallsyms");
	assert_refused(sift("script --guestkallsyms perf.data"), 1, "--guestkallsyms perf.data is no list");
	assert_refused(sift("script --guestvmlinux host"), 1, "--guestvmlinux host is no ELF file");
	script_short_of_memory(BOTH);
}

TEST(every_view_keeps_a_guests_function_from_the_hosts)
{
	const char *text;

	write_all_modes();
	text = sift_ok("report -s sym " BOTH).out;
	assert_contains(text, "20.00%  [k] schedule");
	assert_contains(text, "20.00%  [g] schedule");
	assert_contains(text, "20.00%  [u] 0x0000000000400010");
	assert_contains(text, "20.00%  [H] 0x0000000000400010");
	assert_number(
		rows_where(sift_rows("diff -s sym perf.data perf.data " BOTH), "sym=\"schedule\"").count, 2,
		"rows");
	text = sift_ok("flamegraph " BOTH).out;
	assert_contains(text, "qemu;schedule 1\n");
	assert_contains(text, "qemu;schedule_[g] 1\n");
	assert_contains(sift_ok("info").out, "2 guest samples, 1 hypervisor sample");
	assert_fields(only_row(sift_rows("info --table events")),
	              "samples=5 guest_samples=2 hypervisor_samples=1");
	assert_text(column(sift_rows("sql 'SELECT machine_id FROM samples WHERE id'"), "machine_id"),
	            "1 2 1 2 1");
	assert_row(sift_rows("sql 'SELECT * FROM machines_view'"), "id=2 host_or_guest=\"guest\"");
	assert_row(sift_rows("sql 'SELECT * FROM dsos_view'"),
	           "short_name=\"[guest.user]\" host_or_guest=\"guest\"");
}

TEST(the_library_tells_a_guests_frame)
{
	struct perfsift_options options = { .size = sizeof options, .guest_kallsyms = "guest" };
	struct perfsift_recording *recording;
	const struct perfsift_event *event;
	const char *seen = "";

	write_all_modes();
	recording = perfsift_open("perf.data", &options, NULL);
	while (perfsift_next(recording, &event, NULL) > 0) {
		const struct perfsift_frame *frame =
			perfsift_stack_frame(perfsift_event_stack(event, NULL), 0);

		if (frame)
			seen = text_of("%s%d%s ", seen, perfsift_frame_is_guest(frame),
			               perfsift_frame_sym(frame) ? perfsift_frame_sym(frame) : "");
	}
	perfsift_close(recording);
	assert_text(seen, "0 1schedule 0 1 0 ");
}

static const char *stack_of(const uint64_t *chain, size_t depth)
{
	struct writer *w = begin(PERF_SAMPLE_CALLCHAIN, 0);

	write_sample(w, 0, AT(2, 0, 101),
	             &(struct sample){ SCHEDULE, .period = 1, .chain = chain, .depth = depth,
	                               .mode = PERF_RECORD_MISC_GUEST_KERNEL });
	writer_close(w);
	return sift_ok("flamegraph " BOTH).out;
}

TEST(a_stack_ends_in_the_guest_whatever_its_chain_holds)
{
	assert_text(stack_of((uint64_t[]){ PERF_CONTEXT_KERNEL }, 1), "qemu;[truncated];schedule_[g] 1\n");
	assert_text(
		stack_of((uint64_t[]){ PERF_CONTEXT_KERNEL, KERNEL_START, PERF_CONTEXT_USER, 0x400010 }, 4),
		"qemu;[qemu];_text;schedule_[g] 1\n");
	assert_text(stack_of((uint64_t[]){ PERF_CONTEXT_GUEST_KERNEL, SCHEDULE, KERNEL_START,
	                                   PERF_CONTEXT_GUEST_USER, 0x400010 },
	                     5),
	            "qemu;[guest.user];_text_[g];schedule_[g] 1\n");
}

TEST(a_hypervisors_short_stacks_draw_no_advice_on_frame_pointers)
{
	const uint64_t chain[] = { PERF_CONTEXT_HV, 0x1000, PERF_CONTEXT_USER, 0x10 };
	struct writer *w = begin(PERF_SAMPLE_CALLCHAIN, 0);

	for (int i = 0; i < 100; i++)
		write_sample(w, 0, AT(2, 0, 101),
		             &(struct sample){ 0x1000, .period = 1, .chain = chain, .depth = 4,
		                               .mode = PERF_RECORD_MISC_HYPERVISOR });
	writer_close(w);
	assert_text(sift_ok("report").err, "");
}

TEST(the_recorded_place_of_a_guests_kernel_undoes_kaslr)
{
	const uint64_t slide = 0x5000000;
	struct writer *w = begin(0, KERNEL_START + slide);

	sample_in(w, PERF_RECORD_MISC_GUEST_KERNEL, SCHEDULE + slide);
	sample_in(w, PERF_RECORD_MISC_GUEST_KERNEL, SCHEDULE);
	writer_close(w);
	assert_text(script_column("sym", "--guestkallsyms guest"), "schedule null");
	write_text("kernel.s",
	           ".globl _text, halt\n_text: .skip 0x200\n.type halt, %function\nhalt: .skip 8\n");
	shell("gcc -nostdlib -static -Wl,-e0,--build-id=none,-Ttext=0x1000000 kernel.s -o vmlinux");
	assert_text(script_column("sym", "--guestvmlinux vmlinux"), "halt null");
	script_short_of_memory("--guestvmlinux vmlinux");
}
