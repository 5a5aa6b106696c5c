#pragma once

#include <clrun/clrun.hpp>

// Each adds its own file's constant to `total`.
void addInStatic(const clrun::Buffer<int>& total);
__attribute__((visibility("default"))) void addInShared(const clrun::Buffer<int>& total);
