"""The rows of CSV, Parquet, Arrow, Excel and data frames, and what their cells hold."""
