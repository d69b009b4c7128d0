from ingest.sources.databases.conftest import mariadb, postgres, server

__all__ = ["mariadb", "postgres", "server"]
