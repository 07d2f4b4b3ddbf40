# What runs on MariaDB runs on MySQL too.
agents_add_wrapped_tests(mysql9 *Mysql*:*/mysql*:-Faults/*:*OwnServer* 6 "${on_mysql9}")

# These change their server's settings, so they get their own.
foreach(server mysql mysql9)
  agents_add_wrapped_tests(own-server.${server} *MysqlOwnServer* 1 "${with_servers}" --only ${server})
endforeach()
