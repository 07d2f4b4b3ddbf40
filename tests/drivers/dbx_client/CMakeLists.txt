foreach(suite Version1 Version2 Misbehaving Sqlite Postgres Mysql)
  agents_add_python_test(external.${suite} resource_test.${suite})
endforeach()
agents_add_python_test(external.Mysql9 resource_test.Mysql "${on_mysql9}")
