#pragma once

#include <filesystem>

namespace shardscope {

/// While one exists, every file that the program reads is remembered, and writeAtomically refuses to replace any of
/// them. That covers the inputs that no argument names: those of a folder, and those that another file implies.
class InputGuard {
public:
    InputGuard();
    InputGuard(const InputGuard&) = delete;
    InputGuard& operator=(const InputGuard&) = delete;
    ~InputGuard();

    // Without a guard these do nothing.
    static void remember(const std::filesystem::path& file);
    /// For a file that was only looked into, or that is meant to be saved over.
    static void forget(const std::filesystem::path& file);
    /// Throws InputError if the file was read, under this name or another.
    static void requireUnread(const std::filesystem::path& file);
};

} // namespace shardscope
