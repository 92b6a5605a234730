#pragma once

#include "core/base/input_error.h"
#include "core/syntax/json_node.h"

#include <optional>
#include <string>
#include <vector>

namespace shardscope {

/// The row that maps a `model_type`'s keys to blocks, with all that it takes from the rows that it is like.
/// docs/families.md describes its parts.
struct ModelFamily {
    std::string name;
    JsonNode row;
};

/// From profiles/families and the user's families folder, whose rows win. Throws InputError for a bad row.
std::optional<ModelFamily> findFamily(std::string_view type);

/// Those that can be read, sorted.
std::vector<std::string> familyNames();

/// A config that can be read only as a family that the user names.
class UnknownFamily : public InputError {
public:
    UnknownFamily(const JsonNode& at, std::string_view cause, std::string nearest);

    const std::string& file() const { return m_file; }
    /// "place: cause"
    const std::string& cause() const { return m_cause; }
    const std::string& nearest() const { return m_nearest; }

private:
    std::string m_file;
    std::string m_cause;
    std::string m_nearest;
};

} // namespace shardscope
