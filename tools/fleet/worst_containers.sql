-- What held each container up, in the worst stalls of each recording. Record with --why.
SELECT stall.cgroup, part.cause, count(DISTINCT stall.recording_id) AS recordings, sum(part.dur_ns) AS total_ns,
       max(part.dur_ns) AS max_ns
FROM why_stalls AS stall JOIN why_causes AS part ON part.recording_id = stall.recording_id AND part.rank = stall.rank
WHERE stall.cgroup IS NOT NULL
GROUP BY stall.cgroup, part.cause ORDER BY total_ns DESC, stall.cgroup, part.cause LIMIT 20
