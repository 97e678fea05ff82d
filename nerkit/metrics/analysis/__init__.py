"""Error analysis and statistics, which the report shows."""
