foreach(suite option_test page_test.Bounds page_test.Content page_test.Looks page_test.Safety)
  agents_add_python_test(review.${suite} ${suite})
endforeach()
