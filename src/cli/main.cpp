#include <fcntl.h>
#include <unistd.h>

#include "base/os/file.hpp"
#include "cli/foreground.hpp"
#include "cli/program.hpp"

namespace {

// Else the next file to be opened would take a closed stream's number, and get its output. Using
// such a stream still fails.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", agents::kReferenceOnly);
  }
}

}  // namespace

int main(int argc, char** argv) {
  occupy_closed_streams();
  // A rollback holds open every database that it changes, and a folder may have hundreds.
  agents::cli::raise_file_limit();
  return static_cast<int>(agents::cli::run_program({argv + 1, argv + argc}));
}
