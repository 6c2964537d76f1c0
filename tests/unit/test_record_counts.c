/* The arithmetic of `stat`, on readings that only hardware with too few counters would give. */
#include "tests/support/sysfs.h"
#include "tests/support/test.h"
#include "tools/record/stat/summary.h"

struct given {
	size_t event;
	struct sift_counter_reading reading;
};

/* The text form, with each run of spaces as one. */
static const char *summary(const char *events, bool of_tasks, const struct given *given, size_t count)
{
	struct sift_event_list list = { 0 };
	struct sift_counts counts = { 0 };
	struct sift_writer w = { 0 };
	struct sift_error err;
	char *text, *end;

	assert_false(sift_events_parse(&list, events, &err) || sift_counts_start(&counts, &list, &err));
	for (size_t i = 0; i < count; i++)
		sift_counts_add(&counts, given[i].event, &given[i].reading);
	sift_counts_settle(&counts, of_tasks);
	sift_put_count_summary(&w, &counts, &(struct sift_count_times){ .elapsed_ns = 2 * SIFT_SECOND });
	end = text = keep(calloc(1, w.len + 1));
	for (size_t i = 0; i < w.len; i++)
		if (w.at[i] != ' ' || (i && !strchr(" \n", w.at[i - 1])))
			*end++ = w.at[i];
	sift_writer_free(&w);
	sift_counts_free(&counts);
	sift_events_free(&list);
	return text;
}

#define SUMMARY(events, of_tasks, ...)                                   \
	summary(events, of_tasks, (const struct given[]){ __VA_ARGS__ }, \
	        sizeof((const struct given[]){ __VA_ARGS__ }) / sizeof(struct given))

TEST(each_counter_is_scaled_by_its_own_share)
{
	fake_machine("server");
	assert_contains(SUMMARY("cycles", false, { 0, { 1000, 100, 25 } }, { 0, { 10, 100, 100 } }),
	                "4,010 cycles 2.00k a second (scaled: counted 62.5% of the time)\n");
	assert_contains(SUMMARY("cycles", false, { 0, { 1000, 100, 50 } }, { 0, { 0, 100, 0 } }),
	                "4,000 cycles");
	assert_contains(SUMMARY("cycles", false, { 0, { UINT64_C(1) << 60, 3 * SIFT_SECOND, SIFT_SECOND } }),
	                "3,458,764,513,820,540,928 cycles");
}

TEST(what_is_unknown_is_not_zero)
{
	fake_machine("server");
	assert_contains(SUMMARY("cycles,branches,cs", true, { 0, { 0, 100, 0 } }, { 2, { 0, 0, 0 } }),
	                "not counted cycles\nnot supported branches\n0 cs ");
}

TEST(ratios_are_of_like_events)
{
	const char *text;

	fake_machine("server");
	text = SUMMARY("cycles:k,cycles:u,instructions:u,instructions,LLC-loads,LLC-load-misses,task-clock",
	               true, { 0, { 7, 9, 9 } }, { 1, { 200, 9, 9 } }, { 2, { 300, 9, 9 } },
	               { 3, { 400, 9, 9 } }, { 4, { 80, 9, 9 } }, { 5, { 20, 9, 9 } },
	               { 6, { 3 * SIFT_SECOND, 9, 9 } });
	assert_contains(text,
	                "300 instructions:u 1.50 instructions a cycle\n400 instructions 200.00 a second\n");
	assert_contains(text, "25.00% of accesses\n3000.00 ms task-clock 1.50 CPUs\n");
}

TEST(the_units_of_an_uncore_event_are_summed)
{
	fake_machine("server");
	assert_contains(
		SUMMARY("cas_count_read,cas_count_read", false, { 0, { 16384, 9, 9 } },
	                { 1, { 32768, 9, 9 } }, { 2, { 8192, 9, 9 } }, { 3, { 0, 9, 9 } }),
		"3.00 MiB cas_count_read 1.50 MiB a second\n0.50 MiB cas_count_read 0.25 MiB a second\n\n");
}

TEST(time_on_another_kind_of_core_is_not_made_up_for)
{
	fake_machine("hybrid");
	assert_contains(SUMMARY("cycles", true, { 0, { 10, 100, 10 } }, { 1, { 180, 100, 90 } }),
	                "10 cpu_atom/cycles/ 5.00 a second\n180 cpu_core/cycles/ 90.00 a second\n");
	assert_contains(SUMMARY("cycles", true, { 0, { 0, 100, 0 } }, { 1, { 180, 100, 100 } }),
	                "0 cpu_atom/cycles/ 0.00");
	assert_contains(SUMMARY("cycles", true, { 0, { 10, 100, 10 } }, { 1, { 80, 100, 40 } }),
	                "160 cpu_core/cycles/");
	assert_contains(SUMMARY("slots", true, { 0, { 80, 100, 40 } }),
	                "80 cpu_core/slots/ 40.00 a second (partial: counted 40.0% of the time)");
	assert_contains(SUMMARY("slots", false, { 0, { 80, 100, 40 } }), "200 cpu_core/slots/");
}
