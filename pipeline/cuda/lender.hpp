#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace framefuse {

/// Objects that are costly to make, each lent to one user at a time. Safe to share between threads.
template <class Object>
class Lender {
 public:
  /// The one that came back last, or else a new one made of `arguments`. It returns with its last
  /// reference, which keeps `owner`, if any, until then.
  template <class... Arguments>
  std::shared_ptr<Object> lend(std::shared_ptr<void> owner, Arguments&&... arguments) {
    std::unique_lock lock(mutex_);
    std::unique_ptr<Object> object;
    if (idle_.empty()) {
      idle_.reserve(++made_);  // So that returning cannot fail.
      lock.unlock();
      object = std::make_unique<Object>(std::forward<Arguments>(arguments)...);
    } else {
      object = std::move(idle_.back());
      idle_.pop_back();
      lock.unlock();
    }
    return {object.release(), [this, owner = std::move(owner)](Object* returned) {
              const std::lock_guard returning(mutex_);
              idle_.emplace_back(returned);
            }};
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Object>> idle_;
  std::size_t made_ = 0;
};

}  // namespace framefuse
