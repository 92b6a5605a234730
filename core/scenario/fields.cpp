#include "core/scenario/fields.h"

#include <fmt/format.h>

namespace shardscope {

std::string Domain::describe(double value) const
{
    if (type == Type::Set)
        return spell(value);
    if (!names.empty())
        return std::string(names[static_cast<std::size_t>(value)].label);
    if (type == Type::Count)
        return value == minimum && !minimumLabel.empty() ? std::string(minimumLabel) : fmt::format("{:.0f}", value);
    const auto [suffix, scale] = unit;
    return fmt::format("{:.6g}{}{}", value / scale, suffix.size() > 1 && suffix != "×" ? " " : "", suffix);
}

std::string Domain::spell(double value) const
{
    if (type == Type::Set) {
        std::string list;
        for (std::size_t bit = 0; bit < members.size(); ++bit) {
            if ((static_cast<unsigned>(value) >> bit & 1U) != 0)
                list.append(list.empty() ? "" : ",").append(members[bit].key);
        }
        return list.empty() ? std::string(minimumLabel) : list;
    }
    return names.empty() ? fmt::format("{:.12g}", value) : std::string(names[static_cast<std::size_t>(value)].key);
}

const Field& fieldNamed(const Fields& fields, std::string_view key)
{
    return fields.at(std::ranges::find(fields, key, &Field::key) - fields.begin());
}

} // namespace shardscope
