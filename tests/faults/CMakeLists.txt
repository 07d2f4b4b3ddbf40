# They kill their servers, so they get their own, which keep every commit.
foreach(engine mysql postgres)
  agents_add_wrapped_tests(server-death.${engine} Faults/ServerDeath.*/${engine}_* 1
                           "${with_servers}" --durable --only ${engine})
endforeach()
