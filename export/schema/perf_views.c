/*
 * Views with the names and columns of those in perf's export. They look names up with subqueries, which
 * SQLite leaves out when a query does not use them, so that such a query needs no symbols.
 */
#include "export/schema/finishing.h"

#define OWN(alias) "{ AND " alias ".recording_id = @.recording_id}"
#define LOOK_UP(column, table, key) "(SELECT o." column " FROM " table " AS o WHERE o.id = " key OWN("o") ")"
#define HEX(column) "printf('%x', " column ")"
#define TRUTH(column) "iif(" column ", 'True', 'False')"
#define IPC(row) "iif(" row ".cyc_count, round(1.0 * " row ".insn_count / " row ".cyc_count, 2), 0.0)"
#define WAKE_REASON(column)                                                                      \
	"CASE " column                                                                           \
	" WHEN 1 THEN 'Interrupt' WHEN 2 THEN 'Timer Deadline' WHEN 4 THEN 'Monitored Address' " \
	"WHEN 8 THEN 'HW' ELSE " column " END"
#define SIDE(row) "iif(" row ".id = 0, 'unknown', iif(" row ".pid = -1, 'host', 'guest'))"
#define HOST_OR_GUEST(key) "(SELECT " SIDE("o") " FROM machines AS o WHERE o.id = " key OWN("o") ")"
#define PID_AND_TID(key) LOOK_UP("pid", "threads", key) ", " LOOK_UP("tid", "threads", key)
#define COMM(key) LOOK_UP("comm", "comms", key)
#define SYMBOL(key) LOOK_UP("name", "symbols", key)
#define DSO(key) LOOK_UP("short_name", "dsos", key)
/* The columns that describe a row of call_paths. */
#define FRAME(row)                                                     \
	HEX(row ".ip")                                                 \
	", " row ".symbol_id, " SYMBOL(row ".symbol_id") ", " LOOK_UP( \
		"dso_id", "symbols",                                   \
		row ".symbol_id") ", " DSO(LOOK_UP("dso_id", "symbols", row ".symbol_id"))
/* A view of a table whose rows add to those of samples. */
#define DETAIL_VIEW(table, names, values)                                                                 \
	{                                                                                                 \
		table "_view", "a row of " table ", with its time and CPU", "d", "id, time, cpu, " names, \
			"d.id, s.time, s.cpu, " values " FROM " table                                     \
			" AS d JOIN samples AS s USING (id{, recording_id})"                              \
	}
#define MAYBE(table, alias) " LEFT JOIN " table " AS " alias " ON " alias ".id = s.id" OWN(alias)
/* @value where the sample has a row in the table called @alias; elsewhere, empty text. */
#define IF_IN(alias, value) ", iif(" alias ".id IS NULL, '', " value ")"

/* clang-format off */
const struct sift_view sift_perf_views[] = {
	{ "machines_view", "a machine, and whether it is the host", "m",
	  "id, pid, root_dir, host_or_guest",
	  "id, pid, root_dir, " SIDE("m") " FROM machines AS m" },
	{ "dsos_view", "a binary, with its machine", "d",
	  "id, machine_id, host_or_guest, short_name, long_name, build_id",
	  "id, machine_id, " HOST_OR_GUEST("d.machine_id") ", short_name, long_name, build_id FROM dsos AS d" },
	{ "symbols_view", "a function, with the name of its binary", "s",
	  "id, name, dso, dso_id, sym_start, sym_end, binding",
	  "id, name, " DSO("s.dso_id") ", dso_id, sym_start, sym_end, "
	  "CASE binding WHEN 0 THEN 'local' WHEN 1 THEN 'global' ELSE 'weak' END FROM symbols AS s" },
	{ "threads_view", "a thread, with its machine", "t",
	  "id, machine_id, host_or_guest, process_id, pid, tid",
	  "id, machine_id, " HOST_OR_GUEST("t.machine_id") ", process_id, pid, tid FROM threads AS t" },
	{ "comm_threads_view", "a thread of a program, with the program's name", "l",
	  "comm_id, command, thread_id, pid, tid",
	  "comm_id, " COMM("l.comm_id") ", thread_id, " PID_AND_TID("l.thread_id") " FROM comm_threads AS l" },
	{ "call_paths_view", "a frame and its caller, with their names", "f",
	  "id, ip, symbol_id, symbol, dso_id, dso_short_name, parent_id, parent_ip, parent_symbol_id, "
	  "parent_symbol, parent_dso_id, parent_dso_short_name",
	  "f.id, " FRAME("f") ", f.parent_id, " FRAME("p")
	  " FROM call_paths AS f JOIN call_paths AS p ON p.id = f.parent_id" OWN("p") },
	{ "calls_view", "a call, with the names of its function and its program", "k",
	  "id, thread_id, pid, tid, command, call_path_id, ip, symbol_id, symbol, call_time, return_time, "
	  "elapsed_time, branch_count, insn_count, cyc_count, IPC, call_id, return_id, flags, "
	  "parent_call_path_id, parent_id",
	  "k.id, thread_id, " PID_AND_TID("k.thread_id") ", " COMM("k.comm_id") ", call_path_id, " HEX("f.ip") ", "
	  "f.symbol_id, " SYMBOL("f.symbol_id") ", call_time, return_time, return_time - call_time, branch_count, "
	  "insn_count, cyc_count, " IPC("k") ", call_id, return_id, "
	  "CASE flags WHEN 0 THEN '' WHEN 1 THEN 'no call' WHEN 2 THEN 'no return' WHEN 3 THEN 'no call/return' "
	  "WHEN 6 THEN 'jump' ELSE flags END, parent_call_path_id, k.parent_id "
	  "FROM calls AS k JOIN call_paths AS f ON f.id = k.call_path_id" OWN("f") },
	{ "samples_view", "a sample, with names in place of ids", "s",
	  "id, time, cpu, pid, tid, command, event, ip_hex, symbol, sym_offset, dso_short_name, to_ip_hex, "
	  "to_symbol, to_sym_offset, to_dso_short_name, branch_type_name, in_tx, insn_count, cyc_count, IPC, flags",
	  "id, time, cpu, " PID_AND_TID("s.thread_id") ", " COMM("s.comm_id") ", "
	  LOOK_UP("name", "selected_events", "s.evsel_id") ", "
	  HEX("ip") ", " SYMBOL("s.symbol_id") ", sym_offset, " DSO("s.dso_id") ", "
	  HEX("to_ip") ", " SYMBOL("s.to_symbol_id") ", to_sym_offset, " DSO("s.to_dso_id") ", "
	  LOOK_UP("name", "branch_types", "s.branch_type") ", in_tx, insn_count, cyc_count, " IPC("s") ", flags "
	  "FROM samples AS s" },
	{ "context_switches_view", "a context-switch record, with the names of its two threads", "w",
	  "id, machine_id, time, cpu, pid_out, tid_out, comm_out, pid_in, tid_in, comm_in, flags",
	  "id, machine_id, time, cpu, " PID_AND_TID("w.thread_out_id") ", " COMM("w.comm_out_id") ", "
	  PID_AND_TID("w.thread_in_id") ", " COMM("w.comm_in_id") ", "
	  "CASE flags WHEN 0 THEN 'in' WHEN 1 THEN 'out' WHEN 3 THEN 'out preempt' ELSE flags END "
	  "FROM context_switches AS w" },
	DETAIL_VIEW("ptwrite", "payload_hex, exact_ip", HEX("d.payload") ", " TRUTH("d.exact_ip")),
	DETAIL_VIEW("cbr", "cbr, mhz, percent", "d.cbr, d.mhz, d.percent"),
	DETAIL_VIEW("mwait", "hints_hex, extensions_hex", HEX("d.hints") ", " HEX("d.extensions")),
	DETAIL_VIEW("pwre", "cstate, subcstate, hw", "d.cstate, d.subcstate, " TRUTH("d.hw")),
	DETAIL_VIEW("exstop", "exact_ip", TRUTH("d.exact_ip")),
	DETAIL_VIEW("pwrx", "deepest_cstate, last_cstate, wake_reason",
		    "d.deepest_cstate, d.last_cstate, " WAKE_REASON("d.wake_reason")),
	{ "power_events_view", "a row of any of cbr, mwait, pwre, exstop and pwrx", "s",
	  "id, time, cpu, event, cbr, mhz, percent, hints_hex, extensions_hex, cstate, subcstate, hw, exact_ip, "
	  "deepest_cstate, last_cstate, wake_reason",
	  "s.id, s.time, s.cpu, " LOOK_UP("name", "selected_events", "s.evsel_id")
	  IF_IN("f", "f.cbr") IF_IN("f", "f.mhz") IF_IN("f", "f.percent")
	  IF_IN("m", HEX("m.hints")) IF_IN("m", HEX("m.extensions"))
	  IF_IN("n", "n.cstate") IF_IN("n", "n.subcstate") IF_IN("n", "n.hw")
	  IF_IN("t", "t.exact_ip")
	  IF_IN("x", "x.deepest_cstate") IF_IN("x", "x.last_cstate") IF_IN("x", WAKE_REASON("x.wake_reason"))
	  " FROM samples AS s" MAYBE("cbr", "f") MAYBE("mwait", "m") MAYBE("pwre", "n") MAYBE("exstop", "t")
	  MAYBE("pwrx", "x") " WHERE coalesce(f.id, m.id, n.id, t.id, x.id) IS NOT NULL" },
	{ 0 },
};
/* clang-format on */
