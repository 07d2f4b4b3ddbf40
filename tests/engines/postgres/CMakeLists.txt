# These change their server's settings, or use up what its clients share, so they get their own.
agents_add_wrapped_tests(own-server.postgres *PostgresOwnServer* 1 "${with_servers}" --only postgres)
