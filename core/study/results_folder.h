#pragma once

#include "core/base/input_error.h"

#include <filesystem>
#include <map>

namespace shardscope {

/// A short text that changes with the bytes. It guards against accidents, not against forgery.
std::string fingerprintOf(std::string_view bytes);
std::string fingerprintOfFile(const std::filesystem::path& file);

/// Where a study writes. A journal there says what each file was made from, so that the study can go on later.
class ResultsFolder {
public:
    /// Makes the folder. Throws WriteError.
    explicit ResultsFolder(std::filesystem::path root);

    const std::filesystem::path& root() const { return m_root; }

    /// Makes the folders above it. Throws InputError for a name that leads outside, also through a link.
    std::filesystem::path pathOf(const std::string& name) const;

    /// Whether the file is there as this recipe made it.
    bool isCurrent(const std::string& name, const std::string& recipe) const;

    /// A file that is in the way, and is not as a study left it, is kept under another name, with a note.
    void write(const std::string& name, const std::string& recipe, std::string_view contents, Warnings& notes);

private:
    struct Entry {
        std::string recipe;
        std::string contents;
        std::string formerContents; ///< the journal is written first, so the file may still have these
    };

    void readJournal();
    void writeJournal() const;

    std::filesystem::path m_root;
    std::map<std::string, Entry> m_journal;
};

} // namespace shardscope
