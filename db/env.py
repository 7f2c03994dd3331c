"""Alembic runs this on the connection that `niceai.store.migrations` hands it."""

from alembic import context

from niceai.store.tables import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
    transactional_ddl=True,
)
context.run_migrations()
