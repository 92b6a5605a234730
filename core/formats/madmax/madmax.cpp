#include "core/formats/madmax/madmax.h"

#include <filesystem>

namespace shardscope {

std::optional<MadMaxFile> madMaxFileOf(const JsonNode& root)
{
    // Either key is enough, so that a file that lacks the other is told so.
    constexpr auto marks = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"bytes_per_nonemb_param", "bytes_per_emb_param"},
        {"flops_util", "num_nvlinks"},
        {"emb_parallel", "local_emb_bs"},
        {"computation_stream", "communication_stream"},
    });
    for (std::size_t index = 0; index < marks.size(); ++index) {
        if (root.mentions(marks[index].first) || root.mentions(marks[index].second))
            return static_cast<MadMaxFile>(index);
    }
    return std::nullopt;
}

std::string nameIn(const JsonNode& root)
{
    const std::optional<JsonNode> name = root.find("name");
    return name && name->isText() && !name->text().empty() ? name->text()
                                                           : std::filesystem::path(root.file()).stem().string();
}

} // namespace shardscope
