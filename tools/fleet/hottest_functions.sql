-- The functions that took the most CPU time, as a share of each event. Record cpu-clock, task-clock or cycles.
SELECT event, dso, sym, count(DISTINCT host) AS hosts, count(*) AS samples,
       round(1e2 * sum(period) / sum(sum(period)) OVER (PARTITION BY event), 2) AS percent
FROM flat_samples
WHERE event LIKE '%-clock%' OR event LIKE '%cycles%'
GROUP BY event, dso, sym ORDER BY percent DESC, event, dso NULLS LAST, sym NULLS LAST LIMIT 20
