#include "base/errors.hpp"

#include <system_error>

#include "base/text.hpp"

namespace agents {

std::string_view to_string(ErrorCode code) {
  using enum ErrorCode;
  switch (code) {
    case kInvalidArgument: return "invalid_argument";
    case kUsage: return "usage";
    case kAmbiguous: return "ambiguous";
    case kNotFound: return "not_found";
    case kAlreadyExists: return "already_exists";
    case kUnsupported: return "unsupported";
    case kReadOnly: return "read_only";
    case kPermissionDenied: return "permission_denied";
    case kBusy: return "busy";
    case kConflict: return "conflict";
    case kConfirmationRequired: return "confirmation_required";
    case kEngine: return "engine";
    case kDamaged: return "damaged";
    case kIo: return "io";
    case kTimeout: return "timeout";
    case kCancelled: return "cancelled";
    case kInternal: return "internal";
    case ResourceTypeCircularInheritanceError: return "ResourceTypeCircularInheritanceError";
    case ResourceTypeInheritanceDepthError: return "ResourceTypeInheritanceDepthError";
    case ResourceTypeParentNotFoundError: return "ResourceTypeParentNotFoundError";
    case ResourceTypeParentRemovalError: return "ResourceTypeParentRemovalError";
  }
  return "internal";
}

Failure fail(ErrorCode code, std::string message, std::string cause, std::string hint) {
  return Failure(Error{code, std::move(message), std::move(cause), std::move(hint)});
}

Failure os_failure(int error_number, std::string message) {
  ErrorCode code = ErrorCode::kIo;
  std::string hint;
  if (error_number == ENOENT || error_number == ENOTDIR) {
    code = ErrorCode::kNotFound;
    hint = "check the path";
  } else if (error_number == EACCES || error_number == EPERM || error_number == EROFS) {
    code = ErrorCode::kPermissionDenied;
    hint = "check its owner and permissions";
  } else if (error_number == EISDIR) {
    code = ErrorCode::kInvalidArgument;
    hint = "name a file";
  } else if (error_number == ENOSPC || error_number == EDQUOT) {
    return fail(code, std::move(message), std::generic_category().message(error_number),
                next_step(Action::kFreeDiskSpace, "free some disk space, then try again"));
  }
  return fail(code, std::move(message), std::generic_category().message(error_number),
              std::move(hint));
}

Failure cannot(std::string_view action, std::string_view path) {
  const int error_number = errno;
  return os_failure(error_number, "cannot " + std::string(action) + " " + quote(path));
}

Error retitled(Error error, std::string message, Advice advice) {
  error.cause = error.cause.empty() ? error.message : error.message + ": " + error.cause;
  error.message = std::move(message);
  if (error.hint.empty()) advise(error, std::move(advice));
  return error;
}

}  // namespace agents
