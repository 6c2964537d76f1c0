/*
 * Views with the names and columns of those in perf's export. They look names up with outer joins, which
 * SQLite leaves out when a query does not use them.
 */
#include "export/schema/schema.h"

#define VIEW(name, columns) "CREATE VIEW " name "_view (" columns ") AS SELECT "
#define LOOK_UP(table, alias, key) " LEFT JOIN " table " AS " alias " ON " alias ".id = " key
#define HEX(column) "printf('%x', " column ")"
#define TRUTH(column) "iif(" column ", 'True', 'False')"
#define IPC(row) "iif(" row ".cyc_count, round(1.0 * " row ".insn_count / " row ".cyc_count, 2), 0.0)"
#define WAKE_REASON(column)                                                                      \
	"CASE " column                                                                           \
	" WHEN 1 THEN 'Interrupt' WHEN 2 THEN 'Timer Deadline' WHEN 4 THEN 'Monitored Address' " \
	"WHEN 8 THEN 'HW' ELSE " column " END"
/* A view of a table whose rows add to those of samples. */
#define DETAIL_VIEW(table, names, values)    \
	VIEW(table, "id, time, cpu, " names) \
	"d.id, s.time, s.cpu, " values " FROM " table " AS d JOIN samples AS s USING (id)"
/* @value where the sample has a row in the table called @alias; elsewhere, empty text. */
#define IF_IN(alias, value) ", iif(" alias ".id IS NULL, '', " value ")"

/* clang-format off */
const char *const sift_perf_views[] = {
	VIEW("machines", "id, pid, root_dir, host_or_guest")
		"id, pid, root_dir, iif(id = 0, 'unknown', iif(pid = -1, 'host', 'guest')) FROM machines",
	VIEW("dsos", "id, machine_id, host_or_guest, short_name, long_name, build_id")
		"d.id, d.machine_id, m.host_or_guest, d.short_name, d.long_name, d.build_id FROM dsos AS d"
		LOOK_UP("machines_view", "m", "d.machine_id"),
	VIEW("symbols", "id, name, dso, dso_id, sym_start, sym_end, binding")
		"s.id, s.name, d.short_name, s.dso_id, s.sym_start, s.sym_end, "
		"CASE s.binding WHEN 0 THEN 'local' WHEN 1 THEN 'global' ELSE 'weak' END FROM symbols AS s"
		LOOK_UP("dsos", "d", "s.dso_id"),
	VIEW("threads", "id, machine_id, host_or_guest, process_id, pid, tid")
		"t.id, t.machine_id, m.host_or_guest, t.process_id, t.pid, t.tid FROM threads AS t"
		LOOK_UP("machines_view", "m", "t.machine_id"),
	VIEW("comm_threads", "comm_id, command, thread_id, pid, tid")
		"l.comm_id, c.comm, l.thread_id, t.pid, t.tid FROM comm_threads AS l"
		LOOK_UP("comms", "c", "l.comm_id")
		LOOK_UP("threads", "t", "l.thread_id"),
	VIEW("call_paths", "id, ip, symbol_id, symbol, dso_id, dso_short_name, parent_id, parent_ip, "
			   "parent_symbol_id, parent_symbol, parent_dso_id, parent_dso_short_name")
		"f.id, " HEX("f.ip") ", f.symbol_id, fs.name, fs.dso_id, fd.short_name, "
		"f.parent_id, " HEX("p.ip") ", p.symbol_id, ps.name, ps.dso_id, pd.short_name "
		"FROM call_paths AS f JOIN call_paths AS p ON p.id = f.parent_id"
		LOOK_UP("symbols", "fs", "f.symbol_id")
		LOOK_UP("dsos", "fd", "fs.dso_id")
		LOOK_UP("symbols", "ps", "p.symbol_id")
		LOOK_UP("dsos", "pd", "ps.dso_id"),
	VIEW("calls", "id, thread_id, pid, tid, command, call_path_id, ip, symbol_id, symbol, call_time, "
		      "return_time, elapsed_time, branch_count, insn_count, cyc_count, IPC, call_id, return_id, "
		      "flags, parent_call_path_id, parent_id")
		"k.id, k.thread_id, t.pid, t.tid, c.comm, k.call_path_id, " HEX("f.ip") ", f.symbol_id, y.name, "
		"k.call_time, k.return_time, k.return_time - k.call_time, k.branch_count, k.insn_count, "
		"k.cyc_count, " IPC("k") ", k.call_id, k.return_id, "
		"CASE k.flags WHEN 0 THEN '' WHEN 1 THEN 'no call' WHEN 2 THEN 'no return' "
		"WHEN 3 THEN 'no call/return' WHEN 6 THEN 'jump' ELSE k.flags END, "
		"k.parent_call_path_id, k.parent_id FROM calls AS k JOIN call_paths AS f ON f.id = k.call_path_id"
		LOOK_UP("threads", "t", "k.thread_id")
		LOOK_UP("comms", "c", "k.comm_id")
		LOOK_UP("symbols", "y", "f.symbol_id"),
	VIEW("samples", "id, time, cpu, pid, tid, command, event, ip_hex, symbol, sym_offset, dso_short_name, "
			"to_ip_hex, to_symbol, to_sym_offset, to_dso_short_name, branch_type_name, in_tx, "
			"insn_count, cyc_count, IPC, flags")
		"s.id, s.time, s.cpu, t.pid, t.tid, c.comm, e.name, "
		HEX("s.ip") ", y.name, s.sym_offset, d.short_name, "
		HEX("s.to_ip") ", ty.name, s.to_sym_offset, td.short_name, "
		"b.name, s.in_tx, s.insn_count, s.cyc_count, " IPC("s") ", s.flags FROM samples AS s"
		LOOK_UP("threads", "t", "s.thread_id")
		LOOK_UP("comms", "c", "s.comm_id")
		LOOK_UP("selected_events", "e", "s.evsel_id")
		LOOK_UP("symbols", "y", "s.symbol_id")
		LOOK_UP("dsos", "d", "s.dso_id")
		LOOK_UP("symbols", "ty", "s.to_symbol_id")
		LOOK_UP("dsos", "td", "s.to_dso_id")
		LOOK_UP("branch_types", "b", "s.branch_type"),
	VIEW("context_switches", "id, machine_id, time, cpu, pid_out, tid_out, comm_out, pid_in, tid_in, "
				 "comm_in, flags")
		"w.id, w.machine_id, w.time, w.cpu, ot.pid, ot.tid, oc.comm, it.pid, it.tid, ic.comm, "
		"CASE w.flags WHEN 0 THEN 'in' WHEN 1 THEN 'out' WHEN 3 THEN 'out preempt' ELSE w.flags END "
		"FROM context_switches AS w"
		LOOK_UP("threads", "ot", "w.thread_out_id")
		LOOK_UP("comms", "oc", "w.comm_out_id")
		LOOK_UP("threads", "it", "w.thread_in_id")
		LOOK_UP("comms", "ic", "w.comm_in_id"),
	DETAIL_VIEW("ptwrite", "payload_hex, exact_ip", HEX("d.payload") ", " TRUTH("d.exact_ip")),
	DETAIL_VIEW("cbr", "cbr, mhz, percent", "d.cbr, d.mhz, d.percent"),
	DETAIL_VIEW("mwait", "hints_hex, extensions_hex", HEX("d.hints") ", " HEX("d.extensions")),
	DETAIL_VIEW("pwre", "cstate, subcstate, hw", "d.cstate, d.subcstate, " TRUTH("d.hw")),
	DETAIL_VIEW("exstop", "exact_ip", TRUTH("d.exact_ip")),
	DETAIL_VIEW("pwrx", "deepest_cstate, last_cstate, wake_reason",
		    "d.deepest_cstate, d.last_cstate, " WAKE_REASON("d.wake_reason")),
	VIEW("power_events", "id, time, cpu, event, cbr, mhz, percent, hints_hex, extensions_hex, cstate, "
			     "subcstate, hw, exact_ip, deepest_cstate, last_cstate, wake_reason")
		"s.id, s.time, s.cpu, e.name"
		IF_IN("f", "f.cbr") IF_IN("f", "f.mhz") IF_IN("f", "f.percent")
		IF_IN("m", HEX("m.hints")) IF_IN("m", HEX("m.extensions"))
		IF_IN("n", "n.cstate") IF_IN("n", "n.subcstate") IF_IN("n", "n.hw")
		IF_IN("t", "t.exact_ip")
		IF_IN("x", "x.deepest_cstate") IF_IN("x", "x.last_cstate") IF_IN("x", WAKE_REASON("x.wake_reason"))
		" FROM samples AS s JOIN selected_events AS e ON e.id = s.evsel_id"
		LOOK_UP("cbr", "f", "s.id")
		LOOK_UP("mwait", "m", "s.id")
		LOOK_UP("pwre", "n", "s.id")
		LOOK_UP("exstop", "t", "s.id")
		LOOK_UP("pwrx", "x", "s.id")
		" WHERE coalesce(f.id, m.id, n.id, t.id, x.id) IS NOT NULL",
};
/* clang-format on */

const size_t sift_perf_view_count = SIFT_COUNT(sift_perf_views);
