#pragma once

#include "core/syntax/json_node.h"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace shardscope {

/// A formula over JSON values, written as in Python: `head_dim or hidden_size // num_attention_heads`. A result keeps
/// the place of the value that it was made from, so a complaint about it names a key that the user can correct.
class Expression {
public:
    using Lookup = std::function<JsonNode(const std::string& name)>;

    /// Throws InputError at `source`, whose text it is.
    explicit Expression(JsonNode source);

    /// Throws InputError.
    JsonNode evaluate(const Lookup& lookup) const;
    const JsonNode& source() const { return m_source; }

    struct Term {         // NOLINT(misc-no-recursion): the depth is limited.
        std::string sign; ///< an operator, a function, "name" or "literal"
        std::vector<Term> operands{};
        std::string name{};
        std::optional<JsonNode> literal{};
    };

private:
    JsonNode m_source;
    Term m_root;
};

/// As in Python: all but null, false, 0 and what is empty.
bool isTrue(const JsonNode& value);

/// Text that spells a number or a switch becomes that.
JsonNode unquoted(const JsonNode& value);

} // namespace shardscope
