/* The tables of `export`. test_property.c checks their figures at scale. */
#include "tests/support/test.h"

static const char *columns_of(const char *table)
{
	return field(
		only_row(query("trace.db",
	                       "SELECT group_concat(name, ' ') names FROM pragma_table_info('%s')", table)),
		"names");
}

static void export_fixture(const char *name)
{
	sift_ok("export -i fixtures/%s.data -o trace.db", name);
}

TEST(the_database_is_sound_and_has_a_version)
{
	export_fixture("sched-4cpu");
	assert_row(query("trace.db", "PRAGMA integrity_check"), "integrity_check=\"ok\"");
	assert_true(number(only_row(query("trace.db", "PRAGMA user_version")), "user_version") > 0);
	assert_text(list_folder("."), "fixtures tmp trace.db");
}

TEST(our_tables_have_their_columns)
{
	static const char *const selections[] = {
		"task_id, tid, pid, comm, runtime_ns, unmeasured FROM tasks",
		"task_id, tid, cpu, start_ns, dur_ns, prio, end_state FROM sched_slices",
		"task_id, tid, cpu, start_ns, dur_ns, prio, cause, waker_kind, waker_tid FROM sched_delays",
		"sample_id, time_ns, cpu, tid, prev_comm, prev_state, next_pid FROM tp_sched_switch",
		"* FROM metadata",
	};

	export_fixture("sched-4cpu");
	for (size_t i = 0; i < COUNT(selections); i++)
		assert_number(query("trace.db", "SELECT %s LIMIT 1", selections[i]).count, 1, selections[i]);
}

/* Queries written for perf's export-to-sqlite.py rely on these, and on a row 0 that stands for "unknown". */
TEST(the_tables_of_perf_have_its_columns_and_its_row_zero)
{
	static const char *const tables[][2] = {
		{ "selected_events", "id name" },
		{ "machines", "id pid root_dir" },
		{ "threads", "id machine_id process_id pid tid" },
		{ "comms", "id comm c_thread_id c_time exec_flag has_calls" },
		{ "dsos", "id machine_id short_name long_name build_id" },
		{ "symbols", "id dso_id sym_start sym_end binding name" },
		{ "samples",
		  "id evsel_id machine_id thread_id comm_id dso_id symbol_id sym_offset ip time cpu "
		  "to_dso_id "
		  "to_symbol_id to_sym_offset to_ip period weight transaction_ data_src branch_type in_tx "
		  "call_path_id insn_count cyc_count flags" },
	};

	export_fixture("sched-4cpu");
	for (size_t i = 0; i < COUNT(tables); i++) {
		assert_text(columns_of(tables[i][0]), text_of("\"%s\"", tables[i][1]));
		assert_number(query("trace.db", "SELECT id FROM %s WHERE id = 0", tables[i][0]).count, 1,
		              tables[i][0]);
	}
	assert_text(columns_of("comm_threads"), "\"id comm_id thread_id\"");
}

TEST(every_sample_has_a_row_that_its_tracepoint_row_points_to)
{
	export_fixture("sched-4cpu");
	assert_row(query("trace.db", "SELECT count(*) n FROM samples_view WHERE id"), "n=5409");
	assert_row(query("trace.db", "SELECT count(*) n FROM sched_delays JOIN tasks USING (task_id, tid)"),
	           "n=1389");
	assert_text(
		only_row(query("trace.db", "SELECT count(*) n FROM tp_sched_switch t JOIN samples s "
	                                   "ON s.id = t.sample_id AND s.time = t.time_ns AND s.cpu = t.cpu")),
		only_row(query("trace.db",
	                       "SELECT count(*) n FROM samples_view WHERE event = 'sched:sched_switch'")));
}

TEST(slices_and_delays_say_what_happened)
{
	struct thread urgent = { 102, "urgent", 49 };
	struct writer *w = sched_scene(FORM_FILE);
	struct rows slices, delays;

	wake(w, 1000, 2, ALPHA);
	switch_tasks(w, 1010, 2, IDLE_THREAD, STATE_RUNNING, ALPHA);
	write_sched_waking(w, AT(1100, 2, ALPHA.tid), IN_TASK, urgent, 2);
	switch_tasks(w, 1120, 2, ALPHA, STATE_PREEMPTED, urgent);
	switch_tasks(w, 1500, 2, urgent, STATE_UNINTERRUPTIBLE, ALPHA);
	writer_close(w);
	sift_ok("export -o trace.db");

	slices = query("trace.db", "SELECT * FROM sched_slices");
	assert_number(slices.count, 2, "slices");
	assert_row(slices, "tid=101 cpu=2 start_ns=1010 dur_ns=110 prio=120 end_state=\"R\"");
	assert_row(slices, "tid=102 cpu=2 start_ns=1120 dur_ns=380 prio=49 end_state=\"D\"");
	delays = query("trace.db", "SELECT * FROM sched_delays");
	assert_number(delays.count, 3, "delays");
	assert_row(delays,
	           "tid=101 start_ns=1000 dur_ns=10 cause=\"wakeup\" waker_kind=\"irq\" waker_tid=null");
	assert_row(delays, "tid=102 dur_ns=20 prio=49 cause=\"wakeup\" waker_kind=\"task\" waker_tid=101");
	assert_row(delays, "tid=101 start_ns=1120 dur_ns=380 cause=\"preempt\" waker_kind=null");
}

TEST(an_interrupt_is_not_blamed_on_the_task_that_it_interrupted)
{
	export_fixture("interrupt-wakeup");
	assert_row(query("trace.db", "SELECT * FROM sched_delays"),
	           "tid=101 waker_kind=\"irq\" waker_tid=null");
}

static void export_tracepoint(const char *name, const char *field_name)
{
	struct writer *w = writer_open("perf.data", NULL);
	struct event event = { .name = name, .attr = clock_event(SAMPLE_USUAL | PERF_SAMPLE_RAW).attr };
	struct bytes *raw = tracepoint_begin(w, 900, IN_TASK, 101);

	event.attr.type = PERF_TYPE_TRACEPOINT;
	event.attr.config = 900;
	event.format =
		text_of("\tfield:int %s;\toffset:8;\tsize:4;\tsigned:1;\n\nprint fmt: \"\"\n", field_name);
	writer_add_event(w, &event);
	put_u32(raw, -5);
	write_sample(w, 0, AT(1000, 0, 101), &(struct sample){ .raw = raw });
	writer_close(w);
	sift_ok("export -o trace.db");
}

TEST(a_tracepoint_table_is_named_after_its_system_once)
{
	export_tracepoint("block:block_plug", "depth");
	assert_row(query("trace.db", "SELECT * FROM tp_block_plug"), "time_ns=1000 cpu=0 tid=101 depth=-5");
	export_tracepoint("timer:hrtimer_init", "mode");
	assert_row(query("trace.db", "SELECT * FROM tp_timer_hrtimer_init"), "mode=-5");
}

TEST(a_field_may_have_a_taken_or_reserved_name)
{
	export_tracepoint("power:power_idle", "cpu");
	assert_row(query("trace.db", "SELECT * FROM tp_power_idle"), "cpu=0 cpu_=-5");
	export_tracepoint("kmem:kmem_alloc", "order");
	assert_row(query("trace.db", "SELECT * FROM tp_kmem_alloc"), "order=-5");
}

TEST(an_event_name_is_never_read_as_sql)
{
	export_tracepoint("x:x\"(a);--", "value");
	assert_row(query("trace.db", "SELECT count(*) n FROM sqlite_master WHERE name LIKE 'tp_x%%'"), "n=1");
	assert_row(query("trace.db", "SELECT count(*) n FROM samples WHERE id"), "n=1");
}

TEST(each_gap_is_a_trace_error)
{
	export_fixture("sched-lost");
	assert_row(query("trace.db", "SELECT count(*) n FROM trace_errors WHERE time_ns > 0"), "n=10");
	assert_row(
		query("trace.db", "SELECT CAST(value AS INTEGER) n FROM metadata WHERE key = 'lost_records'"),
		"n=168");
	export_fixture("sched-4cpu");
	assert_number(query("trace.db", "SELECT * FROM trace_errors").count, 0, "errors");
}

TEST(a_file_with_no_scheduler_events_exports_too)
{
	export_fixture("dwarf");
	assert_row(query("trace.db", "SELECT count(*) n FROM samples WHERE id"), "n=282");
	assert_number(query("trace.db", "SELECT * FROM sched_delays").count, 0, "delays");
}

TEST(filters_select_samples_slices_and_delays)
{
	struct writer *w = sched_scene(FORM_FILE);

	visit(w, 1000, 0, ALPHA, 10, 100);
	visit(w, 2000, 1, BETA, 20, 200);
	writer_close(w);
	sift_ok("export --cpu 1 -o trace.db");
	assert_text(column(query("trace.db", "SELECT time FROM samples WHERE id"), "time"), "2000 2020 2220");
	assert_text(column(query("trace.db", "SELECT * FROM sched_slices"), "dur_ns"), "200");
	assert_text(column(query("trace.db", "SELECT * FROM sched_delays"), "dur_ns"), "20");
}
