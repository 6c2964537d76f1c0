/* Event text, against made-up machines. The expected numbers are the kernel's ABI, or what perf 6.12 gives.
 */
#include "tests/support/sysfs.h"
#include "tests/support/test.h"
#include "tools/program.h"
#include "tools/record/events/events.h"

struct example {
	const char *text, *fields;
};

static struct rows attrs(const char *text)
{
	use_program(sift_recorder_main);
	return sift_rows("record --dry-run -e '%s'", text);
}

static void check_examples(const struct example *examples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		assert_fields(attrs(examples[i].text).at[0], "%s", examples[i].fields);
}

#define CHECK(...)                                              \
	check_examples((const struct example[]){ __VA_ARGS__ }, \
	               sizeof((const struct example[]){ __VA_ARGS__ }) / sizeof(struct example))

/* The names of the events, with braces around each group. */
static const char *outline(const char *text)
{
	struct sift_event_list list = { 0 };
	struct sift_error err;
	const char *names = "";

	require(!sift_events_parse(&list, text, &err), "%s: %s", text, err.text);
	for (size_t i = 0; i < list.specs.len; i++) {
		const struct sift_event_spec *spec = &list.specs.at[i];
		bool is_last = spec->is_member && (i + 1 == list.specs.len || !spec[1].is_member);

		names = text_of("%s%s%s%s%s", names, i ? " " : "", spec->members ? "{" : "", spec->name,
		                is_last ? "}" : "");
	}
	sift_events_free(&list);
	return names;
}

/* The parser must blame @culprit, which is its last occurrence in @text. */
static void assert_rejected(const char *text, const char *culprit, const char *part)
{
	struct sift_event_list list = { 0 };
	const char *last = text + strlen(text);
	struct sift_error err;

	test_case("%s", text);
	require(sift_events_parse(&list, text, &err) < 0, "it was accepted");
	while (strncmp(last, culprit, strlen(culprit)) != 0)
		last--;
	assert_contains(err.text, part);
	assert_number(list.culprit.at - text, last - text, "the place of the fault");
	assert_number(list.culprit.len, strlen(culprit), "the length of the fault");
	assert_number(list.specs.len, 0, "events that were kept");
	sift_events_free(&list);
}

#define TEST_EVENT \
	"type=42 config=\"0xc00000000002a823\" config1=\"0x8000400000000145\" config2=\"0x400000020041d07\""

TEST(values_are_dealt_out_to_scattered_bits)
{
	fake_machine("server");
	CHECK({ "perf-pmu-test/test-event/", TEST_EVENT }, { "perf-pmu-test/TEST-Event/", TEST_EVENT },
	      { "Test-Event", TEST_EVENT }, { "perf-pmu-test/event=test-event/", TEST_EVENT },
	      { "perf-pmu-test/a1=15,a2=170,a3,b1=27,b2,b3=2,c1=119,c2=11,c3=2/", TEST_EVENT },
	      { "perf-pmu-test/a1,c1/", "config=\"0x1\" config2=\"0x1\"" },
	      { "perf-pmu-test/c1=0xfffffff/", "config2=\"0xf03c0f03c0f03c0f\"" },
	      { "perf-pmu-test/d1=0x9c/", "config3=\"0x90000000000000c0\" attr.size=136" },
	      { "perf-pmu-test/config=1,config1=2,config2=3,config3=4/",
	        "config=\"0x1\" config1=\"0x2\" config2=\"0x3\" config3=\"0x4\"" },
	      { "mixed.case", "config=\"0x20\" config1=\"0x8000000000000000\"" });
}

TEST(terms_override_an_alias_in_either_order)
{
	fake_machine("server");
	CHECK({ "cpu/mem-loads,ldlat=28/", "type=4 config=\"0x1cd\" config1=\"0x1c\"" },
	      { "cpu/ldlat=28,mem-loads,inv/", "config=\"0x8001cd\" config1=\"0x1c\"" },
	      { "mem-loads/umask=2/", "config=\"0x2cd\" config1=\"0x3\"" },
	      { "perf-pmu-test/per-core,b3=7/", "config=\"0x4000\" config1=\"0xe00000000000\"" });
	assert_rejected("perf-pmu-test/per-core/", "per-core", "needs a value for b3");
	assert_rejected("cpu/mem-loads,instructions/", "instructions", "two events");
}

TEST(an_alias_is_read_only_when_it_is_named)
{
	fake_machine("server");
	fake_pmu_file("cpu/events/broken", "evnt=1");
	fake_pmu_file("cpu/events/odd", "event=1");
	fake_pmu_file("cpu/events/odd.scale", "much");
	fake_pmu_file("cpu/format/wide", "config:60-64");
	CHECK({ "cpu/mem-loads/", "config=\"0x1cd\"" });
	assert_rejected("cpu/broken/", "broken", "cpu/events/broken)");
	assert_rejected("odd", "odd", "odd.scale does not hold");
	assert_rejected("cpu/wide=1/", "wide", "cpu/format/wide");
	assert_row(sift_rows("list pmu"), "event=\"cpu/broken/\" config=null meaning=\"evnt=1\"");
}

TEST(list_agrees_with_each_event_that_it_names)
{
	const char *const columns[] = { "type", "config", "config1", "config2", "config3", "scale", "unit" };
	struct rows listed;

	fake_machine("server");
	use_program(sift_recorder_main);
	listed = sift_rows("list");
	assert_row(listed, "event=\"perf-pmu-test/test-event/\" kind=\"pmu\" " TEST_EVENT);
	assert_row(listed, "event=\"power/energy-pkg/\" unit=\"Joules\"");
	assert_row(listed, "event=\"intel_pt//\" config=\"0x300e601\"");
	assert_row(listed, "event=\"context-switches\" synonym=\"cs\" kind=\"software\"");
	assert_number(rows_where(listed, "pmu=\"power\"").count, 1, "events of power");
	for (size_t i = 0; i < listed.count; i++) {
		const char *name = field(listed.at[i], "event"), *parsed;

		if (!strcmp(field(listed.at[i], "type"), "null"))
			continue;
		parsed = attrs(text_of("%.*s", (int)strlen(name) - 2, name + 1)).at[0];
		for (size_t j = 0; j < COUNT(columns); j++)
			assert_text(field(parsed, columns[j]), field(listed.at[i], columns[j]));
	}
}

TEST(list_takes_kinds_and_patterns)
{
	fake_machine("server");
	use_program(sift_recorder_main);
	assert_text(column(sift_rows("list sched:*up* IDLE:*"), "event"),
	            "\"sched:sched_wakeup\" \"sched:sched_wakeup_new\"");
	assert_number(sift_rows("list sw").count, 12, "software events");
	assert_number(sift_rows("list tracepoint ENERGY").count, 8, "events");
	assert_contains(sift_ok("list nonesuch").err, "no such events");
	assert_row(sift_rows("list --table terms perf-pmu-test"),
	           "term=\"a1\" field=\"config\" mask=\"0xc000000000000003\" max=15");
	assert_row(sift_rows("list --table pmus"), "pmu=\"intel_pt\" type=8 caps.mtc_periods=\"249\"");
	remove_tree("tracing");
	assert_contains(sift_ok("list").err, "mount -t tracefs");
	assert_contains(sift_ok("list").out, "cpu-clock");
}

TEST(generic_and_raw_events)
{
	fake_machine("server");
	CHECK({ "cycles", "type=0 config=\"0x0\" pmu=null" },
	      { "branch-instructions", "type=0 config=\"0x4\"" },
	      { "branch-misses", "type=0 config=\"0x5\"" }, { "CS", "type=1 config=\"0x3\"" },
	      { "cgroup-switches", "type=1 config=\"0xb\"" },
	      { "L1-dcache-load-misses", "type=3 config=\"0x10000\"" },
	      { "l1i-miss-prefetch", "type=3 config=\"0x10201\"" }, { "LLC", "type=3 config=\"0x2\"" },
	      { "Data-TLB-speculative-read", "type=3 config=\"0x203\"" },
	      { "branch-load-misses", "type=3 config=\"0x10005\"" }, { "r1a8", "type=4 config=\"0x1a8\"" },
	      { "cpu/r0x1a8,inv/", "type=4 config=\"0x8001a8\"" }, { "read", "type=4 config=\"0x77\"" },
	      { "cpu/cycles/", "type=0 config=\"0x0\"" }, { "cpu/instructions/", "type=4 config=\"0xc0\"" },
	      { "mem:0x1000/8:w", "type=5 config1=\"0x1000\" config2=\"0x8\" attr.bp_type=2" },
	      { "mem:4096:u", "config1=\"0x1000\" config2=\"0x4\" attr.bp_type=3 attr.exclude_kernel=1" });
	assert_rejected("iTLB-stores", "iTLB-stores", "unknown event");
}

TEST(tracepoints_with_wildcards)
{
	fake_machine("server");
	CHECK({ "sched:sched_switch", "type=2 config=\"0x13c\"" },
	      { "9p:9p_client_req:k", "config=\"0x4b0\"" },
	      { "power:cpu_idle/name=nap/", "event=\"nap\" type=2" });
	assert_text(outline("sched:sched_wak[e]*,*:*irq_entr?"),
	            "sched:sched_wakeup sched:sched_wakeup_new irq:softirq_entry");
	assert_rejected("cs,sched:sched_swich", "sched:sched_swich", "did you mean sched_switch?");
	assert_rejected("shed:sched_switch", "shed:sched_switch", "did you mean sched?");
	assert_rejected("sched:enable", "sched:enable", "`perfsift list 'sched:*'` shows the 4");
	assert_rejected("..:events", "..:events", "no such tracepoint");
}

/* The modifiers' bits that are set, as letters. */
static void assert_excluded(const char *text, const char *expected)
{
	struct sift_event_list list = { 0 };
	const struct perf_event_attr *a;
	struct sift_error err;

	test_case("%s", text);
	require(!sift_events_parse(&list, text, &err), "%s", err.text);
	a = &list.specs.at[list.specs.len - 1].wide.attr;
	assert_text(text_of("%.*s%.*s%.*s%.*s%.*s%.*s%.*s%.*s%.*s", a->exclude_user, "u", a->exclude_kernel,
	                    "k", a->exclude_hv, "h", a->exclude_guest, "G", a->exclude_host, "H",
	                    a->exclude_idle, "I", a->precise_ip, "ppp", a->pinned, "D", a->exclusive, "e"),
	            expected);
	sift_events_free(&list);
}

TEST(modifiers)
{
	static const struct example examples[] = {
		{ "cycles", "G" },
		{ "cycles:u", "khG" },
		{ "cycles:k", "uh" },
		{ "cycles:uk", "hG" },
		{ "cycles:G", "H" },
		{ "cycles:uH", "khG" },
		{ "cycles:GH", "" },
		{ "cycles:Ipp", "GIpp" },
		{ "cpu/event=1/kDe", "uhDe" },
		{ "{cs,cycles}:k", "uhG" },
		{ "{cs,cycles:kp}:up", "hGpp" },
		{ "{cs,cycles:G}:u", "khH" },
		{ "{cs,cycles}:D", "G" },
		{ "power/energy-pkg/", "" },
	};

	fake_machine("server");
	for (size_t i = 0; i < COUNT(examples); i++)
		assert_excluded(examples[i].text, examples[i].fields);
	assert_rejected("cycles:ux", "x", "the modifiers are u, k");
	assert_rejected("cycles:uku", "u", "twice");
	assert_rejected("cycles:W", "W", "for groups");
	assert_rejected("{cycles:pp}:pp", "pp", "the maximum is 3");
}

TEST(settings_of_one_event)
{
	fake_machine("server");
	CHECK({ "cycles/period=1000,name=mine/", "event=\"mine\" sample_period=1000 sample_freq=null" },
	      { "cpu/event=1,freq=99/", "sample_freq=99" },
	      { "cs/max-stack=9,call-graph=fp/", "attr.sample_max_stack=9" },
	      { "cs/call-graph=dwarf,stack-size=1001/", "attr.sample_stack_user=1008" },
	      { "cycles/branch_type=any_call/", "attr.branch_sample_type=\"ANY_CALL\"" });
	assert_text(outline("cs/name='a,b/c'/, cs"), "a,b/c cs");
	assert_rejected("cs/call-graph=up/", "up", "one of: no fp dwarf lbr");
	assert_rejected("cs/name/", "name", "needs a value");
}

TEST(a_group_is_split_where_its_pmus_differ)
{
	fake_machine("server");
	assert_text(outline("cs,{cycles,faults,r1a8,cpu/event=1/},g{dummy,sched:sched_switch}"),
	            "cs {cycles faults r1a8 cpu/event=1/} {dummy sched:sched_switch}");
	assert_text(outline("{cycles,energy-pkg,instructions}"), "{cycles instructions} energy-pkg");
	assert_text(column(attrs("{imc/event=1/,imc/event=2/}"), "type"), "22 22 30 30 1");
	fake_machine("hybrid");
	assert_text(outline("{cycles,instructions:u}"),
	            "{cpu_atom/cycles/ cpu_atom/instructions/u} {cpu_core/cycles/ cpu_core/instructions/u}");
}

TEST(each_kind_of_core_gets_its_own_event)
{
	struct rows rows;

	fake_machine("hybrid");
	rows = attrs("branches,LLC-loads,mem-stores,slots,r1a8,cpu_atom/instructions/");
	assert_row(rows, "event=\"cpu_atom/branches/\" type=0 config=\"0xa00000004\" cpu_list=\"12-19\"");
	assert_row(rows, "event=\"cpu_core/branches/\" type=0 config=\"0x400000004\" cpu_list=\"0-11\"");
	assert_row(rows, "event=\"cpu_core/LLC-loads/\" type=3 config=\"0x400000002\"");
	assert_row(rows, "event=\"cpu_atom/mem-stores/\" type=10 config=\"0x6d0\"");
	assert_row(rows, "event=\"cpu_core/mem-stores/\" type=4 config=\"0x2cd\"");
	assert_row(rows, "event=\"cpu_core/slots/\"");
	assert_row(rows, "event=\"r1a8\" type=4 cpu_list=\"0-11\"");
	assert_row(rows, "event=\"cpu_atom/instructions/\" config=\"0xa00000001\"");
}

TEST(uncore_events_have_units_cpus_and_scales)
{
	const char *const spellings[] = { "cas_count_read", "uncore_imc/cas_count_read/",
		                          "imc*/cas_count_read/" };
	struct sift_event_list list = { 0 };
	struct sift_error err;

	fake_machine("server");
	for (size_t i = 0; i < COUNT(spellings); i++)
		assert_text(column(rows_where(attrs(spellings[i]),
		                              "config=\"0x304\" unit=\"MiB\" cpu_list=\"0,28\""),
		                   "pmu"),
		            "\"uncore_imc_2\" \"uncore_imc_10\"");
	assert_int_equal(sift_events_parse(&list, "power/energy-pkg/", &err), 0);
	assert_true(list.specs.at->scale == 0x1p-32);
	for (int cpu = -1; cpu < 64; cpu++)
		assert_int_equal(sift_event_runs_on(list.specs.at, cpu), cpu == 0 || cpu == 28);
	sift_events_free(&list);
}

TEST(a_mistake_is_pointed_at_with_the_choices)
{
	fake_machine("server");
	assert_rejected("cs,cylces", "cylces", "did you mean cycles?");
	assert_rejected("LLC-laods", "LLC-laods", "did you mean LLC-loads?");
	assert_rejected("nonesuch/a=1/", "nonesuch", "the PMUs here are breakpoint, cpu, intel_pt");
	assert_rejected("perf-pmu-test/a1=1,zz=2/", "zz", "a1, a2, a3, b1, b2, b3, c1, c2, c3");
	assert_rejected("perf-pmu-test/test-evnt/", "test-evnt", "did you mean test-event?");
	assert_rejected("perf-pmu-test/a1=16/", "16", "too big for a1; the maximum is 15");
	assert_rejected("cpu/config=0x10000000000000000/", "0x10000000000000000", "18446744073709551615");
	assert_rejected("cpu/umask=two/", "two", "not a valid number");
	assert_rejected("cpu/event=1", "", "must end with a /");
	assert_rejected("{cs,cycles", "", "must end with a }");
	assert_rejected("cs,", "", "missing");
	assert_rejected("cs faults", "faults", "expected a comma");
	assert_rejected("mem:0x10/9", "9", "1 to 8");

	use_program(sift_recorder_main);
	assert_contains(sift("record --dry-run -e cs -e cpu/umsk=1/").err,
	                "cpu/umsk=1/\nperfsift:       ^^^^\n");
	assert_number(sift("stat -e cpu/umsk=1/ true").status, 2, "exit status");
}

TEST(any_cut_of_a_text_is_parsed_or_rejected)
{
	const char *text =
		"g{cpu/mem-loads,name='x,y',period=0x10/uk,mem:0x10/4:rw:u}:W,sched:*/time=0/k,imc//";

	fake_machine("server");
	for (size_t start = 0; start < strlen(text); start++) {
		for (size_t len = 0; start + len <= strlen(text); len += 1 + start % 5) {
			const char *cut = text_of("%.*s", (int)len, text + start);
			struct sift_event_list list = { 0 };
			struct sift_error err;

			if (sift_events_parse(&list, cut, &err) < 0)
				require(list.culprit.at >= cut &&
				                list.culprit.at + list.culprit.len <= cut + len,
				        "the fault is outside '%s'", cut);
			sift_events_free(&list);
		}
	}
}

TEST(each_allocation_fails_in_turn)
{
	const char *const lines[] = { "list", "list --table pmus",
		                      "stat -e g{cs/name=x/,faults} --format csv true",
		                      "record --dry-run -e cycles,imc/cas_count_read/,sched:*,Test-Event" };

	fake_machine("server");
	use_program(sift_recorder_main);
	for (size_t i = 0; i < COUNT(lines); i++) {
		struct result whole = sift("%s", lines[i]);

		for (size_t failing = 1; failing <= whole.allocations; failing++) {
			struct result result = sift_short_of_memory(failing, lines[i]);

			assert_number(result.status, 1, "exit status");
			assert_contains(result.err, "memory");
		}
	}
}

TEST(intel_pt_has_perfs_defaults)
{
	fake_machine("server");
	CHECK({ "intel_pt//", "type=8 config=\"0x300e601\"" },
	      { "intel_pt/branch=0,ptw/u", "config=\"0x300d601\"" },
	      { "intel_pt/tsc=0,mtc=0,noretcomp/", "config=\"0x300e801\"" },
	      { "intel_pt/cyc,cyc_thresh=13,mtc_period=9,psb_period=0/", "config=\"0x6a6603\"" },
	      { "intel_pt/ptw,fup_on_ptw,pwr_evt,notnt,event/", "config=\"0x8000008300f631\"" });
	fake_pmu_file("intel_pt/caps/mtc_periods", "240");
	fake_pmu_file("intel_pt/caps/psb_periods", "3");
	CHECK({ "intel_pt//", "config=\"0x101a601\"" });
	fake_pmu_file("intel_pt/caps/mtc", "0");
	CHECK({ "intel_pt//", "config=\"0x2401\"" });
}

TEST(intel_pt_terms_are_held_against_the_caps)
{
	static const char *const needs[][2] = {
		{ "cyc", "psb_cyc" },        { "psb_period", "psb_cyc" },
		{ "cyc_thresh", "psb_cyc" }, { "mtc", "mtc" },
		{ "mtc_period", "mtc" },     { "ptw", "ptwrite" },
		{ "fup_on_ptw", "ptwrite" }, { "pwr_evt", "power_event_trace" },
		{ "notnt", "tnt_disable" },  { "event", "event_trace" },
	};

	fake_machine("server");
	assert_rejected("intel_pt/mtc_period=4/", "4", "valid values: 0,3,6,9");
	assert_rejected("intel_pt/psb_period=6/", "6", "valid values: 0-5");
	assert_rejected("intel_pt/cyc,cyc_thresh=14/", "14", "valid values: 0-13");
	assert_rejected("intel_pt/config=0xf000001/", "config=0xf000001", "psb_period=15");
	for (size_t i = 0; i < COUNT(needs); i++)
		fake_pmu_file(text_of("intel_pt/caps/%s", needs[i][1]), "0");
	for (size_t i = 0; i < COUNT(needs); i++) {
		assert_rejected(text_of("intel_pt/%s/", needs[i][0]), needs[i][0],
		                text_of("caps/%s is 0", needs[i][1]));
		outline(text_of("intel_pt/%s=0/", needs[i][0]));
	}
	fake_machine("hybrid");
	assert_rejected("intel_pt//", "intel_pt", "does not offer Intel PT");
}
