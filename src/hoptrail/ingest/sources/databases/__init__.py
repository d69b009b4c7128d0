"""Copy the tables of SQLite files, DuckDB files and database servers into staging."""
