# Grades the rows of `why --table causes` for one $scenario of $truth, and prints GRADE, scenario and reason.
#   wrong    the rows do not add up to the window, or a fifth of it is blamed on what was not planted
#   right    each planted part that is a fifth of the window has its cause, task, culprit and detail, and about its time
#   unknown  otherwise

def ms: "\(. / 1e5 | round / 10) ms";
def total: map(.dur_ns) | add // 0;

def parts:
	$truth | split("\n") | map(split("\t") | select(.[0] == $scenario) | {
		window: ((.[3] | tonumber) - (.[2] | tonumber)),
		cause: .[4], tid: (.[5] | tonumber), culprit: (.[6] | tonumber), detail: .[7], ns: (.[8] | tonumber)
	});

# A part without a task may end in a kernel thread. A row that names no culprit accuses nobody.
def agrees_with($part):
	.cause == $part.cause and ($part.tid == 0 or .tid == $part.tid) and
	(.culprit_tid == null or .culprit_tid == $part.culprit or ($part.culprit == 0 and .cause != "cpu"));

def names_all_of($part): agrees_with($part) and ($part.culprit == 0 or .culprit_tid == $part.culprit);

# perf's recordings have only the numbers of disks, and tell a task's own cgroup, not whose quota it was.
def has_other_detail_than($part):
	.detail != null and $part.detail != "-" and
	(.detail | contains($part.detail) or ($part.cause == "disk" and test("^[0-9]+:[0-9]+$")) | not);

# Under an emulator, interrupts and wakeups are slow enough to take a good share of any window. That is no excuse
# where a slow wakeup is what was planted.
def is_noise: .cause == "unknown" or ((.cause | IN("running", "irq", "wakeup")) and (parts | all(.cause != "wakeup")));

def describe: "\(.dur_ns | ms) \(.cause) in \(.comm) (\(.tid))" +
	(if .culprit_tid then " by \(.culprit_comm) (\(.culprit_tid))" else "" end) +
	(if .detail then " [\(.detail)]" else "" end);

. as $rows | (parts | map(select(.cause != "runnable"))) as $parts | $parts[0].window as $window | ($window / 5) as $fifth |

# A task cannot tell the interrupts that it suffers from its own running.
def found($part): $rows | map(select(names_all_of($part) or
	($part.cause == "running" and .cause == "irq" and .tid == $part.tid))) | total;

def allowed($part): $rows | map(select(agrees_with($part) and (has_other_detail_than($part) | not))) | total;

# The kernel counts each task's time on a run queue. What was not planted of that is a real wait behind bystanders.
def bystanders:
	parts | map(select(.cause == "runnable") | .tid as $tid |
		($parts | map(select(.tid == $tid and (.cause | IN("cpu", "throttled", "irq", "wakeup"))) | .ns) | add // 0) as $planted |
		[([.ns - $planted, 0] | max), ($rows | map(select(.cause == "cpu" and .tid == $tid) | . as $row |
			select($parts | any(. as $part | $row | agrees_with($part)) | not)) | total)] | min) | add // 0;

($rows | map(select(is_noise | not))) as $blamed |
# What exceeds a part's own time was not planted either.
(($blamed | total) - bystanders -
	($parts | map(select(is_noise | not) | [allowed(.), .ns] | min) | add // 0)) as $unplanted |
($parts | map(select(.ns >= $fifth) | .found = found(.) |
	select((.found - .ns | fabs) > .ns / 5 + $window / 20))) as $missed |
($rows | sort_by(-.dur_ns) | map(select(.dur_ns >= $window / 20) | describe) | join("; ")) as $answer |

if ($rows | total) != $window then
	["wrong", "the rows add up to \($rows | total) ns, not \($window)"]
elif $unplanted >= $fifth then
	["wrong", "\($unplanted | ms) were not planted: \($answer)"]
elif $missed != [] then
	["unknown", "found \($missed | map("\(.found | ms) of \(.ns | ms) \(.cause) in \(.tid)") | join(", ")): \($answer)"]
else
	["right", $answer]
end | [.[0], $scenario, .[1]] | @tsv
