-- Gives DuckDB the tables that the queries here need. Run it in the directory of the export.
-- Without this, DuckDB 1.5 loses rows at random when it joins a grouped subquery on several threads.
SET disabled_optimizers = 'join_filter_pushdown';
CREATE VIEW metadata AS FROM 'metadata/*.parquet';
CREATE VIEW tasks AS FROM 'tasks/*.parquet';
CREATE VIEW sched_delays AS FROM 'sched_delays/*.parquet';
CREATE VIEW why_stalls AS FROM 'why_stalls/*.parquet';
CREATE VIEW why_causes AS FROM 'why_causes/*.parquet';
CREATE VIEW flat_samples AS FROM 'flat_samples/*.parquet';
