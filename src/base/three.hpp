#pragma once

#include <array>

namespace agents {

// The parties to a three-way merge. Theirs is brought into ours; both started from the base.
enum class Role { kBase, kOurs, kTheirs };

inline constexpr std::array kRoles = {Role::kBase, Role::kOurs, Role::kTheirs};

template <class T>
struct Three {
  T base{};
  T ours{};
  T theirs{};

  [[nodiscard]] T& operator[](Role role) { return pick(*this, role); }
  [[nodiscard]] const T& operator[](Role role) const { return pick(*this, role); }

 private:
  static auto& pick(auto& three, Role role) {
    if (role == Role::kBase) return three.base;
    return role == Role::kOurs ? three.ours : three.theirs;
  }
};

// The first that there is of ours, theirs and the base.
template <class T>
[[nodiscard]] const T& any_of_them(const Three<const T*>& versions) {
  if (versions.ours != nullptr) return *versions.ours;
  return versions.theirs != nullptr ? *versions.theirs : *versions.base;
}

}  // namespace agents
