#include "core/study/results_folder.h"

#include "core/syntax/json_node.h"
#include "core/syntax/json_writing.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

const char* const journalName = ".shardscope-journal.json";

/// FNV-1a, which unlike std::hash is the same in every build.
class Fingerprint {
public:
    void add(std::string_view bytes)
    {
        for (const char byte : bytes)
            m_hash = (m_hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }

    std::string text() const { return fmt::format("{:016x}", m_hash); }

private:
    std::uint64_t m_hash = 0xcbf29ce484222325;
};

fs::path freeNameBeside(const fs::path& file)
{
    for (int number = 1;; ++number) {
        fs::path name = fmt::format("{}.kept{}", file.string(), number == 1 ? "" : std::to_string(number));
        if (std::error_code error; !fs::exists(fs::symlink_status(name, error)))
            return name;
    }
}

} // namespace

std::string fingerprintOf(std::string_view bytes)
{
    Fingerprint fingerprint;
    fingerprint.add(bytes);
    return fingerprint.text();
}

std::string fingerprintOfFile(const fs::path& file)
{
    if (std::error_code error; !fs::is_regular_file(file, error))
        return {};
    std::ifstream stream(file, std::ios::binary);
    std::string buffer(1 << 16, '\0');
    Fingerprint fingerprint;
    while (stream.read(buffer.data(), std::ssize(buffer)).gcount() > 0)
        fingerprint.add(std::string_view(buffer).substr(0, stream.gcount()));
    return fingerprint.text();
}

ResultsFolder::ResultsFolder(fs::path root) : m_root(std::move(root))
{
    if (std::error_code error; !fs::create_directories(m_root, error) && error)
        throw WriteError(m_root, error.message());
    readJournal();
}

fs::path ResultsFolder::pathOf(const std::string& name) const
{
    const fs::path relative = fs::path(name).lexically_normal();
    fs::path path = m_root;
    bool staysInside = relative.is_relative() && relative.has_filename() && relative != ".";
    for (const fs::path& part : relative) {
        std::error_code error;
        path /= part;
        staysInside = staysInside && part != ".." && !fs::is_symlink(path, error);
    }
    if (!staysInside)
        throw InputError({}, name, fmt::format("the output would lie outside {}, or behind a link", m_root.string()),
                         "Give a plain name within the folder");
    if (std::error_code error; !fs::create_directories(path.parent_path(), error) && error)
        throw WriteError(path.parent_path(), error.message());
    return path;
}

bool ResultsFolder::isCurrent(const std::string& name, const std::string& recipe) const
{
    const auto entry = m_journal.find(name);
    return entry != m_journal.end() && entry->second.recipe == fingerprintOf(recipe) &&
           entry->second.contents == fingerprintOfFile(pathOf(name));
}

void ResultsFolder::write(const std::string& name, const std::string& recipe, std::string_view contents,
                          Warnings& notes)
{
    const fs::path path = pathOf(name);
    const std::string found = fingerprintOfFile(path);
    Entry& entry = m_journal[name];
    const Entry before = std::exchange(entry, {fingerprintOf(recipe), fingerprintOf(contents), found});
    if (!found.empty() && found != before.contents && found != before.formerContents && found != entry.contents) {
        const fs::path kept = freeNameBeside(path);
        if (std::error_code error; fs::rename(path, kept, error), error)
            throw WriteError(kept, error.message());
        notes.push_back(fmt::format("the {} that was there is kept as {}", name, kept.filename().string()));
    }
    writeJournal();
    writeAtomically(path, contents);
}

/// Without one that can be read, everything is done again, and nothing is lost.
void ResultsFolder::readJournal()
{
    try {
        const fs::path file = pathOf(journalName);
        for (const JsonNode& item : JsonNode::parse(readText(file), file.string()).items())
            m_journal[item.at("file").text()] = {item.at("recipe").text(), item.at("contents").text(),
                                                 item.at("former").text()};
    } catch (const InputError&) {
        m_journal.clear();
    }
}

void ResultsFolder::writeJournal() const
{
    JsonValue list = JsonValue::array();
    for (const auto& [name, entry] : m_journal)
        list.push_back(
            {{"file", name}, {"recipe", entry.recipe}, {"contents", entry.contents}, {"former", entry.formerContents}});
    writeAtomically(pathOf(journalName), jsonText(list));
}

} // namespace shardscope
