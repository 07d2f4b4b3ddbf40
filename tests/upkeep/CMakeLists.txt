foreach(suite every_file_test growth_test keep_test packs_test read_only_test repair_test
              status_test)
  agents_add_python_test(upkeep.${suite} ${suite})
endforeach()
