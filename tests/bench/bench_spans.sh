#!/usr/bin/env bash
# The summaries of spans: their answers and their time beside perf's, and their memory on a long trace.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# The functions of the simulator's call chains.
kernel_symbols() {
	local i
	printf 'ffffffff8100%s\n' '0000 T _text' '0000 T _stext' '0100 t perf_trace_contention_begin' \
		'0200 T __sched_text_start' '0208 t lock_slowpath' '0500 T __sched_text_end' '0600 T __lock_text_start' \
		'0700 T __lock_text_end'
	for ((i = 0; i < 16; i++)); do
		printf 'ffffffff81001%x00 T caller_%d\n' $i $i
	done
	printf 'ffffffff8100%s\n' '2000 T do_syscall_64' '3000 T _etext'
}

# ours NAME COMMAND...: the count and the total of each name.
ours() {
	perfsift "${@:2}" --format json -i "$1.data" 2>/dev/null |
		jq -rs 'map(select(.count > 0)) | group_by(.name)[] | "\(.[0].name) \(map(.count) | add) \(map(.total_ns) | add)"'
}

# begin FAMILY COMMAND...
begin() {
	heading "${*:2}: 2 million events"
	trace "spans-$1" gen-spans "$1" 2000000
	ours "spans-$1" "${@:2}" >answers
	agree "perfsift and the simulator" answers "spans-$1.truth"
}

# counts_agree PATTERN: those of perf, on standard input, with those of our names that fit. Lines of a name add up.
counts_agree() {
	awk '{ sum[$1] += $2 } END { for (name in sum) print name, sum[name] }' >theirs
	awk -v names="$1" '$1 ~ names { print $1, $2 }' answers >ours
	agree "the counts of perfsift and perf" ours theirs
}

# at_length FAMILY COMMAND...: the trace takes up to 3.3 GB, so it is not kept.
at_length() {
	gen-spans "$1" 20000000 spans-long.data >spans-long.truth
	ours spans-long "${@:2}" >answers
	agree "20 million: with the simulator," answers spans-long.truth
	RUNS=1 best_of "20 million events" perfsift "${@:2}" -i spans-long.data
	rss_below 64
	rm spans-long.data
}

kernel_symbols >spans.kallsyms

# `perf trace -i` crashes on the marker of a round, and perf has no summary of block requests.
for family in syscalls io; do
	begin $family $family
	RUNS=2 race 10 $family -i spans-$family.data -- script -i spans-$family.data
	at_length $family $family
done

begin irq irq
"$PERF" kwork -k softirq report -i spans-irq.data | awk -F'[ |]+' '/\(s\)/ { gsub(/\(s\)|:.*/, "", $2); print $2, $6 }' |
	counts_agree '^[A-Z_]+$'
race 10 irq -i spans-irq.data -- kwork report -i spans-irq.data
at_length irq irq

# perf also counts the waits that outlast the trace, which only locks that sleep have.
begin lock lock contention
"$PERF" lock contention -l -i spans-lock.data --kallsyms spans.kallsyms 2>&1 | awk '$9 ~ /spinlock|rwlock/ { print "0x" $8, $1 }' |
	counts_agree '^0xffff.*([04]0|8)$'
race 10 lock contention -i spans-lock.data --kallsyms spans.kallsyms
at_length lock lock contention

begin kvm kvm stat report
# perf leaves out an exit that comes before its thread's first entry.
"$PERF" kvm -i spans-kvm.data stat report --stdio 2>&1 | awk '$3 ~ /[0-9]%$/ { sum += $2 } END { print sum }' >theirs
early=$(perfsift script -F tid,event -i spans-kvm.data | awk '/kvm_entry/ && !seen[$1]++ && exited[$1] { count++ } /kvm_exit/ { exited[$1] = 1 } END { print count + 0 }')
awk -v early="$early" '{ sum += $2 } END { print sum - early }' answers >ours
agree "the counts of perfsift and perf" ours theirs
race 10 kvm stat report -i spans-kvm.data -- kvm -i spans-kvm.data stat report --stdio
at_length kvm kvm stat report
