#pragma once

#include <future>
#include <vector>

#include "kernels/cpu/thread_pool.hpp"

namespace framefuse {

/// `function` of each item, on as many threads as there are cores: for slow work such as compiling.
/// Throws what the first failing item threw.
template <class Item, class Function>
auto map_in_parallel(const std::vector<Item>& items, const Function& function) {
  using Result = decltype(function(items.front()));
  std::vector<std::packaged_task<Result()>> tasks;
  tasks.reserve(items.size());
  for (const Item& item : items) tasks.emplace_back([&] { return function(item); });
  const int count = static_cast<int>(items.size());
  ThreadPool(std::min(count, usable_cores())).run(count, [&](int index, int /*worker*/) { tasks[index](); });
  std::vector<Result> results;
  results.reserve(items.size());
  for (auto& task : tasks) results.push_back(task.get_future().get());
  return results;
}

}  // namespace framefuse
