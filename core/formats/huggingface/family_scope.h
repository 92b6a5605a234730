#pragma once

#include "core/formats/huggingface/families.h"
#include "core/scenario/fields.h"
#include "core/syntax/expression.h"

#include <map>
#include <set>

namespace shardscope {

/// What the names in a family's formulas mean for one config: the layer's number, the row's own definitions, and the
/// config's keys with their defaults.
class FamilyScope {
public:
    FamilyScope(ModelFamily family, JsonNode config);

    void setLayer(int layer);

    /// `formula` must be a part of the row. A word among `choices` stands for itself.
    JsonNode evaluate(const JsonNode& formula, std::span<const EnumName> choices = {});

    /// Fills the fields for which `formulas` has one. Returns their values, which know the keys that they came from.
    std::map<std::string, JsonNode> fill(const Fields& fields, const JsonNode& formulas);

    /// Under any of its names, or else its default.
    JsonNode key(const std::string& name);

    /// Those that the row reads or knows to be harmless, under all their names.
    std::vector<std::string> knownKeys() const;

    /// "vocab_size 262208", for each size that the config left out.
    const std::set<std::string>& defaultsUsed() const { return m_defaultsUsed; }

private:
    std::optional<JsonNode> entry(std::string_view part, const std::string& name) const;
    std::vector<std::string> namesOfKey(const std::string& name) const;
    bool isListed(std::string_view list, const std::string& name) const;
    JsonNode lookUp(const std::string& name, const JsonNode& formula);

    ModelFamily m_family;
    JsonNode m_config;
    std::map<std::string, Expression> m_parsed; ///< by their place in the row
    std::map<std::string, JsonNode> m_keys;
    std::map<std::string, JsonNode> m_definitions; ///< for the current layer
    std::vector<std::string> m_beingDefined;
    std::set<std::string> m_defaultsUsed;
};

} // namespace shardscope
