"""Database servers, read through SQLAlchemy."""
