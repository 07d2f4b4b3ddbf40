#pragma once

// No Result may be ignored. This must come before the definition.
namespace tl {
template <class T, class E>
class [[nodiscard]] expected;  // NOLINT(readability-identifier-naming)
}  // namespace tl

#include <tl/expected.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace agents {

enum class ErrorCode {
  kInvalidArgument,
  kUsage,      // The request is malformed: an unknown field, a missing argument.
  kAmbiguous,  // A word could mean more than one thing.
  kNotFound,
  kAlreadyExists,
  kUnsupported,  // The resource lacks the ability.
  kReadOnly,
  kPermissionDenied,
  kBusy,  // Somebody else holds a lock; trying again may work.
  kConflict,
  kConfirmationRequired,
  kEngine,  // A database rejected a statement.
  kDamaged,
  kIo,
  kTimeout,
  kCancelled,
  kInternal,
  // NOLINTBEGIN(readability-identifier-naming): these four are also their names in JSON.
  ResourceTypeCircularInheritanceError,
  ResourceTypeInheritanceDepthError,
  ResourceTypeParentNotFoundError,
  ResourceTypeParentRemovalError,
  // NOLINTEND(readability-identifier-naming)
};

// The code's stable name, as JSON results carry it: "not_found", "busy".
[[nodiscard]] std::string_view to_string(ErrorCode code);

// Something to do about an error, in a form that a front door can put in its own terms.
struct NextStep {
  enum class Action {
    // `text` says it all.
    kInWords,
    kRespell,  // It asks whether another name was meant.
    kFreeDiskSpace,
    kStartServer,  // Nothing answers where the resource is.
    // `text` leads up to an operation, whose argument is `subject`: "to change data, use".
    kListResources,
    kList,
    kWrite,
    kCheckpoint,
    kLog,
    kRollback,
    kUndo,
    kSteps,
    kRevert,
    // `text` names a flag or a command that only the command line has.
    kOnCommandLine,
    kAgreeToRemote,
    kSkipDamaged,
    kSkipUnrestorable,
    kSettleConflicts,
    kBreakGuard,
  };

  Action action = Action::kInWords;
  std::string text;
  std::string subject;
};

struct Conflicts;

// What failed, why, and what to do next. No part holds a credential.
struct Error {
  ErrorCode code = ErrorCode::kInternal;
  std::string message;
  std::string cause;  // Carries the engine's or the system's own words. May be empty.
  std::string hint;   // In the terms of the command line. May be empty.
  std::vector<NextStep> next_steps;            // The parts of the hint; empty if it is only words.
  std::shared_ptr<const Conflicts> conflicts;  // If they have stopped a revert, undo or commit.
};

template <class T>
using Result = tl::expected<T, Error>;

// A failure that converts to any Result.
using Failure = tl::unexpected<Error>;

[[nodiscard]] Failure fail(ErrorCode code, std::string message, std::string cause = {},
                           std::string hint = {});

}  // namespace agents
