foreach(suite Mcp Dbx LanguageServer ExternalAgent TypeFile EndlessInput CostlyInput)
  agents_add_python_test(limits.${suite} limits_test.${suite})
  set_tests_properties(limits.${suite} PROPERTIES TIMEOUT 1800) # Sanitizers take long over 512 MiB.
endforeach()
