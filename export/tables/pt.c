#include "export/tables/pt.h"

#include "export/tables/columns.h"

const struct sift_table sift_pt_threads_table = {
	"threads",
	"what one thread ran on one CPU",
	SIFT_COLUMNS(
		SIFT_COLUMN("comm", TEXT, "the task's last name", .title = "Task"),
		COLUMN_PID(.title = "PID"), COLUMN_TID(.title = "TID"), COLUMN_CPU(.title = "CPU"),
		SIFT_COLUMN("instructions", UINT, "that it ran", .title = "Instructions"),
		SIFT_COLUMN("branches", UINT, "that it took, with the starts and ends of tracing",
	                    .title = "Branches"),
		SIFT_COLUMN("errors", UINT, "times that its trace broke off", .title = "Errors"),
		SIFT_COLUMN("overflows", UINT, "those of them that were overflows", .title = "Overflows"),
		SIFT_COLUMN("start_ns", UINT, "when its trace starts", SIFT_SHOWN("From", TIME)),
		SIFT_COLUMN("end_ns", UINT, "when it ends", SIFT_SHOWN("To", TIME)), ),
};

const struct sift_table sift_pt_packets_table = {
	"packets",
	"a kind of packet",
	SIFT_COLUMNS(SIFT_COLUMN("kind", TEXT, "its name, as in `dump`", .title = "Packet"),
	             SIFT_COLUMN("packets", UINT, "how many the file has", .title = "Count"),
	             SIFT_COLUMN("size", UINT, "their bytes", .title = "Size"), ),
};

const struct sift_table sift_pt_functions_table = {
	"functions",
	"a function, or all the code of one binary that has no symbol",
	SIFT_COLUMNS(SIFT_COLUMN("calls", UINT, "how often it was called, or jumped to at its start",
	                         .title = "Calls"),
	             SIFT_COLUMN("total_ns", UINT, "time from its calls to their returns",
	                         SIFT_SHOWN("Total", DURATION)),
	             SIFT_COLUMN("self_ns", UINT, "time in its own code", SIFT_SHOWN("Self", DURATION)),
	             SIFT_COLUMN("untraced_ns", UINT, "time for which tracing paused in its own code",
	                         SIFT_SHOWN("Untraced", DURATION)),
	             SIFT_COLUMN("instructions", UINT, "that ran in its own code", .title = "Instructions"),
	             SIFT_COLUMN("dso", TEXT, "the binary's file name", .title = "Binary"),
	             SIFT_COLUMN("sym", TEXT, "the function", .title = "Function"), ),
};

int sift_pt_stat_put(struct sift_sink *sink, const struct sift_pt_stat *stat, struct sift_error *err)
{
	return SIFT_ROW(sink, err, sift_string(stat->task->comm), sift_id(stat->task->pid),
	                sift_id(stat->task->tid), sift_id(stat->cpu), sift_uint(stat->instructions),
	                sift_uint(stat->branches), sift_uint(stat->errors), sift_uint(stat->overflows),
	                sift_time(stat->start_ns), sift_time(stat->end_ns));
}

int sift_pt_packet_counts_put(struct sift_sink *sink, const struct sift_pt_packet_counts *counts,
                              struct sift_error *err)
{
	for (int kind = 0; kind < SIFT_PT_PACKET_KINDS; kind++)
		if (counts->packets[kind] &&
		    SIFT_ROW(sink, err, sift_string(sift_pt_packet_name(kind)),
		             sift_uint(counts->packets[kind]), sift_uint(counts->bytes[kind])) < 0)
			return -1;
	return 0;
}

int sift_function_put(struct sift_sink *sink, const struct sift_function *function, bool timed,
                      struct sift_error *err)
{
	return SIFT_ROW(sink, err, sift_uint(function->calls), sift_if(timed, sift_uint(function->total_ns)),
	                sift_if(timed, sift_uint(function->self_ns)),
	                sift_if(timed, sift_uint(function->untraced_ns)), sift_uint(function->instructions),
	                sift_if(function->dso, sift_string(function->dso->short_name)),
	                sift_if(function->symbol, sift_string(function->symbol->name)));
}
