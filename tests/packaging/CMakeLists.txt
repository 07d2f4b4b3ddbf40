foreach(suite example_test package_test validate_test)
  agents_add_python_test(packaging.${suite} ${suite})
endforeach()
