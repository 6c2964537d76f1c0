-- The hosts whose tasks most often waited 10 ms or more for a CPU. Record with --sched or --why.
WITH waits AS (
  SELECT recording_id, count(*) AS delays, sum(CASE WHEN dur_ns >= 10000000 THEN 1 ELSE 0 END) AS long_delays,
         max(dur_ns) AS max_ns
  FROM sched_delays GROUP BY recording_id)
SELECT value AS host, count(*) AS recordings, sum(delays) AS delays, sum(long_delays) AS long_delays,
       round(1e2 * sum(long_delays) / sum(delays), 2) AS long_percent, max(max_ns) AS max_ns
FROM waits JOIN metadata USING (recording_id)
WHERE key = 'hostname'
GROUP BY value ORDER BY long_percent DESC, max_ns DESC, host NULLS LAST LIMIT 20
