#!/usr/bin/env bash
# Each option of perf 6.12's report, script, annotate and diff works, or is refused with the way to do it here.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# A letter comes before its name.
declare -A OPTIONS=(
	[report]="addr2line asm-raw branch-history b:branch-stack g:call-graph children w:column-widths c:comms C:cpu
		demangle demangle-kernel disable-order M:disassembler-style d:dsos D:dump-raw-trace x:exclude-other
		t:field-separator F:fields f:force full-source-path group group-sort-idx gtk header header-only
		U:hide-unresolved H:hierarchy ignore-callees ignore-vmlinux inline i:input G:inverted itrace kallsyms
		max-stack mem-mode mmaps m:modules ns objdump p:parent percent-limit percent-type percentage pid prefix
		prefix-strip pretty q:quiet raw-trace samples show-cpu-utilization I:show-info n:show-nr-samples
		show-on-off-events show-ref-call-graph show-total-period showcpuutilization skip-empty socket-filter
		s:sort source stats stdio stdio-color stitch-lbr switch-off switch-on symbol-filter S:symbols symfs tasks
		T:threads tid time time-quantum total-cycles tui v:verbose k:vmlinux"
	[script]="L:Latency addr-range addr2line a:all-cpus call-ret-trace call-trace c:comms C:cpu d:debug-mode deltatime
		demangle demangle-kernel dlarg dlfilter dsos D:dump-raw-trace dump-unsorted-raw-trace F:fields f:force
		full-source-path g:gen-script graph-function guest-code guestkallsyms guestmodules guestmount
		guestvmlinux header header-only G:hide-call-graph inline i:input insn-trace itrace kallsyms l:list
		list-dlfilters max-blocks max-stack ns per-event-dump pid reltime s:script show-bpf-events
		show-cgroup-events I:show-info show-kernel-path show-lost-events show-mmap-events show-namespace-events
		show-on-off-events show-round-events show-switch-events show-task-events show-text-poke-events stitch-lbr
		stop-bt switch-off switch-on S:symbols symfs tid time v:verbose k:vmlinux xed"
	[annotate]="addr2line asm-raw C:cpu data-type demangle demangle-kernel M:disassembler-style d:dsos D:dump-raw-trace
		f:force P:full-paths group gtk ignore-vmlinux i:input insn-stat itrace m:modules objdump percent-limit
		percent-type prefix prefix-strip l:print-line q:quiet n:show-nr-samples show-total-period skip-empty
		skip-missing source stdio stdio-color stdio2 s:symbol symfs tui type-stat v:verbose k:vmlinux"
	[diff]="b:baseline-only C:comms c:compute cpu cycles-hist d:dsos D:dump-raw-trace t:field-separator f:force
		F:formula kallsyms m:modules o:order percentage p:period pid q:quiet s:sort stream S:symbols symfs tid
		time v:verbose"
)

# check COMMAND OPTION
check() {
	local name=${2#*:} letter=${2%:*} usage
	usage="^  $([[ $2 == *:* ]] && echo "-$letter," || echo '...') --${name}[[ ]"
	grep -qE -- "$usage" help && return
	refused 2 "perf's --$name; ." perfsift "$1" "--$name"
	[[ $2 != *:* ]] || refused 2 "perf's --$name; ." perfsift "$1" "-$letter"
}

test_each_is_in_the_help_or_refused_with_advice() {
	local command option
	for command in "${!OPTIONS[@]}"; do
		perfsift "$command" --help >help
		for option in ${OPTIONS[$command]}; do
			check "$command" "$option"
		done
	done
}

run_tests
