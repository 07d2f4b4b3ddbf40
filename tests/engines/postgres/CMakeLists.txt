target_include_directories(agents_tests SYSTEM PRIVATE ${PostgreSQL_INCLUDE_DIRS})

# These change their server's settings, or use up what its clients share, so they get their own.
agents_add_wrapped_tests(own-server.postgres *PostgresOwnServer*-*Pgvector 1 "${with_servers}" --only postgres)
# Only the newest server has it.
agents_add_wrapped_tests(own-server.pgvector *PostgresOwnServer*Pgvector 1 "${with_servers}" --latest --only postgres)
