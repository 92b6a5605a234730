#include "core/formats/study/study_text.h"

#include "core/base/text.h"
#include "core/syntax/json_parsing.h"
#include "core/syntax/text_file.h"

namespace shardscope {
namespace {

bool beginsJobs(std::string_view line)
{
    return line.starts_with("jobs:");
}

/// Only the jobs are kept. The lines keep their numbers.
std::string reindented(std::string_view text)
{
    std::string adjusted;
    bool isInJobs = false;
    for (const std::string_view original : split(text, '\n')) {
        const std::string_view line = trimmed(original);
        std::size_t indent = 8;
        if (beginsJobs(line))
            indent = 0;
        else if (line.starts_with("- name:"))
            indent = 2;
        else if (line.starts_with("sku:") || line.starts_with("command:"))
            indent = 4;
        else if (line.starts_with("- "))
            indent = 6;
        isInJobs = isInJobs || beginsJobs(line);
        if (isInJobs)
            adjusted.append(indent, ' ').append(line);
        adjusted += '\n';
    }
    return adjusted;
}

bool hasLostIndentation(std::string_view text)
{
    return text.find("\ncommand:") != std::string_view::npos && text.find("\n- name:") != std::string_view::npos;
}

} // namespace

bool isStudyText(std::string_view text, const std::filesystem::path& path)
{
    const std::string extension = lowercase(path.extension().string());
    return ((extension == ".yaml" || extension == ".yml") && !trimmed(text).empty()) || beginsJobs(text) ||
           text.find("\njobs:") != std::string_view::npos;
}

JsonNode parseStudyText(std::string_view text, const std::string& file, Warnings& warnings)
{
    const std::string lines = plainLinesOf(text, file);
    const bool isFlat = hasLostIndentation(lines);
    if (isFlat)
        warnings.push_back(located(file, {}, "the file has lost its indentation; it is read as DistIR's jobs"));
    JsonNode root = parseYaml(isFlat ? reindented(lines) : lines, file);
    if (!root.isObject() || (!root.find("jobs") && !root.find("figures")))
        root.fail(
            "is YAML, but has no jobs and is the config of no trainer that we know",
            "The manual's \"Job files and logs\" lists those; `shardscope examples` writes a study to start from");
    return root;
}

} // namespace shardscope
