#include "core/scenario/fields.h"

#include <fmt/format.h>

namespace shardscope {

std::string Domain::describe(double value) const
{
    if (!names.empty())
        return std::string(names[static_cast<std::size_t>(value)].label);
    if (type == Type::Count)
        return value == minimum && !minimumLabel.empty() ? std::string(minimumLabel) : fmt::format("{:.0f}", value);
    const auto [suffix, scale] = unit;
    return fmt::format("{:.6g}{}{}", value / scale, suffix.size() > 1 && suffix != "×" ? " " : "", suffix);
}

std::string Domain::spell(double value) const
{
    return names.empty() ? fmt::format("{:.12g}", value) : std::string(names[static_cast<std::size_t>(value)].key);
}

const Field& fieldNamed(const Fields& fields, std::string_view key)
{
    return fields.at(std::ranges::find(fields, key, &Field::key) - fields.begin());
}

} // namespace shardscope
