# What runs on MariaDB runs on MySQL too.
agents_add_wrapped_tests(mysql9 *Mysql*:*/mysql*:-Faults/*:*OwnServer* 6 "${on_mysql9}")

# These change, restart or watch their server, so they get their own.
agents_add_wrapped_tests(own-server.mysql *MysqlOwnServer* 1 "${with_servers}" --only mysql)
agents_add_wrapped_tests(own-server.mysql9 *MysqlOwnServer*:-*OnMariadb* 1
  "${with_servers}" --only mysql9)
