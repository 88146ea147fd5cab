#pragma once

#include <dlfcn.h>

#include <initializer_list>
#include <string>

#include "framefuse/error.hpp"

namespace framefuse {

/// A library that the program must be able to run without. It stays loaded until the process ends.
class SharedLibrary {
 public:
  /// Takes the first of `names` that loads.
  SharedLibrary(const std::string& what, std::initializer_list<std::string> names) {
    for (const std::string& name : names) {
      if (handle_ == nullptr) handle_ = ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    }
    if (handle_ == nullptr) throw Error("cannot load " + what + ": " + ::dlerror());
  }

  template <class Function>
  Function* find(const char* name) const {
    void* symbol = ::dlsym(handle_, name);
    if (symbol == nullptr) throw Error(::dlerror());
    return reinterpret_cast<Function*>(symbol);
  }

 private:
  void* handle_ = nullptr;
};

/// In a struct with a SharedLibrary `library`, a member that is called like the function itself.
#define FRAMEFUSE_IMPORT(function) \
  decltype(::function)* const function = library.find<decltype(::function)>(#function)

}  // namespace framefuse
