set(Python3_EXECUTABLE /usr/bin/python3) # Debian's own has Django and the validator of JSON Schemas.
foreach(suite layouts_test init_test consent_test file_test env_file_test names_test)
  agents_add_python_test(project.${suite} ${suite})
endforeach()
agents_add_python_test(project.remotes_guide_on_s3 remotes_guide_test)
