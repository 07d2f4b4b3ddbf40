#pragma once

#include <optional>
#include <string>

#include "s3/client.hpp"
#include "s3/object.hpp"

// What is stored of one object, as opposed to what a store makes up when it serves it.
namespace agents::s3 {

// Whether an Object keeps that header in its `metadata`, or in its `extras`.
[[nodiscard]] bool is_metadata(std::string_view header);
[[nodiscard]] bool is_extra(std::string_view header);

// Client::ask() for a GET or a HEAD of an object, answered with the bytes as they are stored.
Result<Reply> ask_for_stored(Client& client, Request request, const Context& context);

// Nothing if it is absent. One that may not be read has an omission.
Result<std::optional<Object>> find_object(Client& client, const std::string& key,
                                          const Context& context);
// The object that answered a HEAD or a GET in this way. Its tags take another request.
Result<Object> describe_object(Client& client, const std::string& key, const Reply& reply,
                               const Context& context);

// Why a GET with this reply will not work on another try; empty if it is no fault of the object's.
[[nodiscard]] std::string omission_in(const Reply& reply);
// The same for a GET of the object's first byte. A HEAD would not tell: it decrypts nothing.
Result<std::string> find_omission(Client& client, const std::string& key, const Context& context);

}  // namespace agents::s3
