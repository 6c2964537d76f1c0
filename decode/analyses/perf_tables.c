#include "decode/analyses/perf_tables.h"

/* clang-format off */
#define INT(name, ...) SIFT_COLUMN(name, INT, __VA_ARGS__)
#define HEX(name, ...) SIFT_COLUMN(name, HEX, __VA_ARGS__)
#define TEXT(name, ...) SIFT_COLUMN(name, TEXT, __VA_ARGS__)
#define REF(name, table) INT(name, "a row of " table)
#define SYMBOLIC .needs_symbols = true
#define TABLE(id_doc, name, doc, ...) { name, doc, .keyed = true, SIFT_COLUMNS(INT("id", id_doc), __VA_ARGS__) }
#define LONG_TABLE(id_doc, name, doc, ...) \
	{ name, doc, .keyed = true, .is_long = true, SIFT_COLUMNS(INT("id", id_doc), __VA_ARGS__) }
#define OWN_ID "the row's number"
#define CODE_ID OWN_ID, SYMBOLIC
#define SAMPLE_ID "its row in samples"
#define EXACT_IP INT("exact_ip", "1 if the sample's ip is that of the very instruction")

const struct sift_table sift_selected_events_table = TABLE(OWN_ID, "selected_events", "an event that has samples",
	TEXT("name", "its name"));

const struct sift_table sift_machines_table = TABLE(OWN_ID, "machines", "the recorded machine, or all its guests",
	INT("pid", "-1 for the host"),
	TEXT("root_dir", "empty for the host"));

const struct sift_table sift_threads_table = TABLE("the same as task_id in tasks", "threads", "a task that has samples or context switches",
	REF("machine_id", "machines"),
	INT("process_id", "the row of its process's main thread"),
	INT("pid", "the process id"),
	INT("tid", "the thread id"));

const struct sift_table sift_comms_table = TABLE(OWN_ID, "comms", "a name that a thread had",
	TEXT("comm", "the name"),
	REF("c_thread_id", "threads"),
	INT("c_time", "when the thread took it"),
	INT("exec_flag", "1 if it did so by exec"),
	INT("has_calls", "1 if it occurs in calls"));

const struct sift_table sift_comm_threads_table = TABLE(OWN_ID, "comm_threads", "a thread of a program",
	INT("comm_id", "the program's row in comms"),
	REF("thread_id", "threads"));

const struct sift_table sift_dsos_table = TABLE(CODE_ID, "dsos", "a binary",
	REF("machine_id", "machines"),
	TEXT("short_name", "its file name"),
	TEXT("long_name", "its path"),
	TEXT("build_id", "its build id, in hex"));

const struct sift_table sift_symbols_table = TABLE(CODE_ID, "symbols", "a function",
	REF("dso_id", "dsos"),
	HEX("sym_start", "where it starts in the binary"),
	HEX("sym_end", "where it ends"),
	INT("binding", "0 local, 1 global, 2 weak"),
	TEXT("name", "its name"));

const struct sift_table sift_branch_types_table = TABLE("the bits that describe it", "branch_types", "a kind of branch",
	TEXT("name", "its name"));

const struct sift_table sift_samples_table = { "samples", "a sample of any event", .keyed = true, .is_long = true, .mostly_zero = true,
	.indexes = { { "time", "time", .keys_ascend = true } }, SIFT_COLUMNS(
	INT("id", "its number, in time order", .floor = SIFT_FLOOR_SAMPLE),
	REF("evsel_id", "selected_events"),
	REF("machine_id", "machines"),
	REF("thread_id", "threads"),
	INT("comm_id", "the row in comms of the program that its process was running"),
	INT("dso_id", "a row of dsos", SYMBOLIC),
	INT("symbol_id", "a row of symbols", SYMBOLIC),
	INT("sym_offset", "how far into the symbol the ip is", SYMBOLIC),
	HEX("ip", "the instruction's address"),
	INT("time", "trace time, in ns", .floor = SIFT_FLOOR_TIME),
	INT("cpu", "the CPU, or -1"),
	INT("to_dso_id", "of a branch's target", SYMBOLIC),
	INT("to_symbol_id", "likewise", SYMBOLIC),
	INT("to_sym_offset", "likewise", SYMBOLIC),
	HEX("to_ip", "a branch's target, or the address of the data"),
	INT("period", "how many events it stands for"),
	INT("weight", "its cost, such as a latency in cycles"),
	HEX("transaction_", "why a hardware transaction aborted"),
	HEX("data_src", "where the data came from"),
	REF("branch_type", "branch_types"),
	INT("in_tx", "1 inside a hardware transaction"),
	INT("call_path_id", "its stack: a row of call_paths", SYMBOLIC),
	INT("insn_count", "instructions since the last sample that has a count"),
	INT("cyc_count", "cycles likewise"),
	INT("flags", "the branch type, with more bits")) };

const struct sift_table sift_call_paths_table = TABLE(CODE_ID, "call_paths", "a frame of a stack",
	INT("parent_id", "its caller's row"),
	REF("symbol_id", "symbols"),
	HEX("ip", "its address, if it has no symbol"));

const struct sift_table sift_calls_table = { "calls", "a function call in a hardware trace", .keyed = true, .is_long = true,
	.indexes = { { "caller_path", .columns = "parent_call_path_id" }, { "caller", .columns = "parent_id" } }, SIFT_COLUMNS(
	INT("id", CODE_ID),
	REF("thread_id", "threads"),
	REF("comm_id", "comms"),
	REF("call_path_id", "call_paths"),
	INT("call_time", "when it began"),
	INT("return_time", "when it ended"),
	INT("branch_count", "the branches taken within it"),
	INT("call_id", "the call's row in samples"),
	INT("return_id", "the return's row in samples"),
	INT("parent_call_path_id", "the caller's row in call_paths"),
	INT("flags", "1 if no call was seen, 2 if no return was, 4 if it was reached by a jump"),
	INT("parent_id", "the caller's row"),
	INT("insn_count", "the instructions within it"),
	INT("cyc_count", "the cycles within it")) };

const struct sift_table sift_context_switches_table = LONG_TABLE(OWN_ID, "context_switches", "a context-switch record",
	REF("machine_id", "machines"),
	INT("time", "trace time, in ns", .floor = SIFT_FLOOR_TIME),
	INT("cpu", "the CPU, or -1"),
	REF("thread_out_id", "threads"),
	REF("comm_out_id", "comms"),
	REF("thread_in_id", "threads"),
	REF("comm_in_id", "comms"),
	INT("flags", "0 in, 1 out, 3 out by preemption"));

const struct sift_table sift_ptwrite_table = LONG_TABLE(SAMPLE_ID, "ptwrite", "a PTWRITE instruction",
	HEX("payload", "what it wrote"),
	EXACT_IP);

const struct sift_table sift_cbr_table = LONG_TABLE(SAMPLE_ID, "cbr", "a change of core frequency",
	INT("cbr", "the core-to-bus ratio"),
	INT("mhz", "the frequency"),
	INT("percent", "of the highest frequency without turbo"));

const struct sift_table sift_mwait_table = LONG_TABLE(SAMPLE_ID, "mwait", "an MWAIT instruction",
	HEX("hints", "its hints"),
	HEX("extensions", "its extensions"));

const struct sift_table sift_pwre_table = LONG_TABLE(SAMPLE_ID, "pwre", "an entry into a sleep state",
	INT("cstate", "the C-state"),
	INT("subcstate", "its sub-state"),
	INT("hw", "1 if the hardware chose it"));

const struct sift_table sift_exstop_table = LONG_TABLE(SAMPLE_ID, "exstop", "a stop of execution, to save power",
	EXACT_IP);

const struct sift_table sift_pwrx_table = LONG_TABLE(SAMPLE_ID, "pwrx", "an exit from a sleep state",
	INT("deepest_cstate", "the deepest C-state reached"),
	INT("last_cstate", "the one that it left"),
	INT("wake_reason", "1 interrupt, 2 timer, 4 monitored address, 8 hardware"));

const struct sift_table sift_branch_stacks_table = {
	"branch_stacks", "one of the last branches before a sample",
	.is_long = true,
	.indexes = { { "sample", "sample_id", .keys_ascend = true } },
	SIFT_COLUMNS(
		SIFT_COLUMN("sample_id", UINT, "the sample's row in samples", .floor = SIFT_FLOOR_SAMPLE),
		SIFT_COLUMN("position", UINT, "0 for the latest branch"),
		HEX("from_ip", "the branch's address"),
		SIFT_COLUMN("from_symbol_id", UINT, "its row in symbols", SYMBOLIC),
		HEX("to_ip", "its target"),
		SIFT_COLUMN("to_symbol_id", UINT, "the target's row in symbols", SYMBOLIC),
		SIFT_COLUMN("mispredicted", BOOL, "1 if it was mispredicted"),
		SIFT_COLUMN("cycles", UINT, "the cycles since the branch before")),
};
/* clang-format on */
